"""``adaptive``: the PID plus a linear law on the observer, within the residual's bound."""

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.features import FEATURES
from ballplate_control.controllers.residual import Residual
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import Tick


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
        # u = needed + (kp e + kd e') / gain + tilt x lag x (holding - next tilt), smoothed
        law = {
            "needed_tilt_minus_pid": 1.0,
            "next_error_per_gain": gains.kp,
            "next_velocity_error_per_gain": gains.kd,
            "tilt_error_times_lag": gains.tilt,
            "last_command_minus_pid": gains.smoothing,
        }
        super().__init__(rig, lanes, rig.section("residual"), list(law))
        weights = np.array([[factor * FEATURES[name].size] for name, factor in law.items()])
        self._weights = np.kron(weights / ((1 + gains.smoothing) * self._bound), np.eye(2))

    def step(self, tick: Tick) -> Array:
        """The limited command, in radians."""
        return self.act((self.observe(tick)[:, None] @ self._weights)[:, 0])
