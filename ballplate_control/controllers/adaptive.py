"""``adaptive``: the PID plus a linear law on the observer, within the residual's bound."""

from ballplate_control.arrays import Array
from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.features import Signals
from ballplate_control.controllers.residual import Residual
from ballplate_control.settings import Settings, setting


class AdaptiveSettings(Settings):
    """Gains of the linear law, on the state at which a command sent now will act."""

    kp: float = setting(22.0, "1/s²", "Acceleration per metre of error.", ge=0, le=200)
    kd: float = setting(11.0, "1/s", "Acceleration per m/s of error.", ge=0, le=100)
    tilt: float = setting(
        12.0, "1/s", "Rate at which the tilt's error is closed, beyond the arm's own.", ge=0, le=60
    )
    smoothing: float = setting(
        0.05, "", "Weight of the last command, beside 1 for the law's.", ge=0, le=10
    )


class Adaptive(Residual):
    """Its command is the law's, clipped to the PID's plus or minus the bound."""

    defaults = AdaptiveSettings()
    tuned = tuple(AdaptiveSettings.model_fields)

    def __init__(self, rig: BaseRig, lanes: int, gains: AdaptiveSettings) -> None:
        super().__init__(rig, lanes, rig.section("residual"), observed=True)
        self._gains = gains.model_dump()

    def action(self, signals: Signals) -> Array:
        """The law's."""
        return signals.linear_law(**self._gains) / self._bound
