"""The residual on a running rig: its share ramps, and it steps aside when it cannot be trusted."""

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.pid import PidSettings
from ballplate_control.policy import Policy
from ballplate_control.residual import Residual, mismatch, require_match
from ballplate_control.rig import Rig
from ballplate_control.tick import Tick

#: The time that the share takes from 0 to 1, or back.
RAMP_S = 0.5


class LiveResidual:
    """Without a change of scale or a fault, it gives the same bits as ``ResidualPid``."""

    def __init__(self, rig: Rig, policy: Policy) -> None:
        require_match(policy, rig)
        self._rig, self._policy = rig, policy
        #: The share of the correction that the user asks for.
        self.scale = rig.residual.scale
        self._other_gains = ""
        self.restart(1)

    @property
    def fault(self) -> str:
        """Why the correction is off; empty if it is not."""
        return self._other_gains or self._bad_output

    def restart(self, lanes: int) -> None:
        """Begin a new epoch."""
        self._residual, self._action = Residual(self._rig, lanes), np.zeros((lanes, 2))
        self._bad_output = ""
        #: The share that is applied now.
        self.share = 0.0 if self.fault else self.scale

    def note_gains(self, gains: PidSettings) -> None:
        """Learn which gains the PID runs with."""
        self._other_gains = mismatch(self._policy, self._rig.model_copy(update={"pid": gains}))

    def step(self, tick: Tick, pid: Array, integral: Array) -> Array:
        """The limited command."""
        with np.errstate(all="ignore"):
            action = self._policy(self._residual.observe(tick, pid, integral))
        if (np.isfinite(action) | np.isnan(tick.position)).all():
            self._action = action
        else:
            self._bad_output = "the policy gave a value that is not finite"
        most = self._rig.control.dt / RAMP_S
        target = 0.0 if self.fault else self.scale
        self.share = min(max(target, self.share - most), self.share + most)
        return self._residual.command(tick, pid, self._action, self.share)
