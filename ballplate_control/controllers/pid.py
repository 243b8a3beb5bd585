"""The PID controller, with acceleration feed-forward."""

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes
from ballplate_control.base_rig import BaseRig
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import Tick


class PidSettings(Settings):
    """Gains of a PID, per axis."""

    kp: float = setting(0.70, "rad/m", "Proportional gain.", ge=0, le=20)
    ki: float = setting(0.25, "rad/(m s)", "Integral gain.", ge=0, le=20)
    kd: float = setting(0.60, "rad s/m", "Derivative gain.", ge=0, le=20)
    kff: float = setting(0.13, "rad s²/m", "Gain on the reference's acceleration.", ge=0, le=2)
    error_clip_m: float = setting(0.02, "m", "Largest error that is integrated.", gt=0, le=1)
    integral_clip_rad: float = setting(0.03, "rad", "Largest integral term.", ge=0, le=0.3)


class Pid:
    """Its output is not limited, so that a residual can be added first."""

    defaults = PidSettings()
    tuned = ("kp", "ki", "kd", "kff")

    def __init__(self, rig: BaseRig, lanes: int, gains: PidSettings) -> None:
        self.gains = gains
        self.integral = np.zeros((lanes, 2))
        self._dt = rig.control.dt

    def reset(self, lanes: Lanes = ALL) -> None:
        """Empty the integrator."""
        self.integral[lanes] = 0.0

    def step(self, tick: Tick) -> Array:
        """The tilt, in radians. A lost ball gives a level plate and an empty integrator."""
        gains, reference = self.gains, tick.reference
        error = reference.position[:, 0] - tick.position
        growth = gains.ki * self._dt * error.clip(-gains.error_clip_m, gains.error_clip_m)
        integral = (self.integral + growth).clip(-gains.integral_clip_rad, gains.integral_clip_rad)
        # u = kp e + I + kd (v_ref - v) + kff a_ref
        tilt = (
            gains.kp * error
            + integral
            + gains.kd * (reference.velocity[:, 0] - tick.velocity)
            + gains.kff * reference.acceleration[:, 0]
        )
        known = np.isfinite(tilt)
        self.integral = np.where(known, integral, 0.0)
        return np.where(known, tilt, 0.0)


class RobustPid(Pid):
    """The same with gains that were tuned on ``full_dr``."""

    defaults = PidSettings(kp=0.35, ki=0.06, kd=0.32, kff=0.15)
