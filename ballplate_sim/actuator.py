"""From a tilt command to joint targets: delay, lag, rate limit and inverse kinematics."""

import math

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.kinematics import Kinematics
from ballplate_control.tick import ControlSettings
from ballplate_sim.domains import MAX_DELAY_S

MAX_FIT_ERROR = 1e-3


class TiltToJoints:
    """A cubic fit to the inverse kinematics, which is too slow to solve at every substep."""

    def __init__(self, kinematics: Kinematics, limit_rad: float) -> None:
        self._home = kinematics.home
        rings = np.outer(np.linspace(0.25, 1.05, 5), np.exp(1j * np.arange(16) * np.pi / 8))
        tilts = limit_rad * rings.reshape(-1, 1).view(np.float64)
        offsets = kinematics.solve(tilts) - self._home
        if np.isfinite(offsets).all():
            self._weights = np.linalg.lstsq(_monomials(tilts), offsets, rcond=None)[0]
            if np.abs(kinematics.plate_pose(self(tilts))[:, :3, 3]).max() < MAX_FIT_ERROR:
                return
        raise UserError(
            "arm.home_deg is too near a singular pose to tilt the plate by control.tilt_limit_rad"
        )

    def __call__(self, tilt: Array) -> Array:
        """Joint angles ``(..., 6)`` for tilts ``(..., 2)``."""
        return self._home + _monomials(tilt) @ self._weights


def _monomials(tilt: Array) -> Array:
    square = tilt * tilt
    mixed = tilt[..., :1] * tilt[..., 1:]
    return np.concatenate([tilt, square, mixed, square * tilt, mixed * tilt], axis=-1)


class Actuator:
    """The command of tick k acts from tick k + delay, through a rate-limited first-order lag."""

    def __init__(self, control: ControlSettings, lanes: int, substeps: int) -> None:
        self._dt, self._substeps = control.dt, substeps
        self._max_step = control.tilt_rate_limit_rad_s * self._dt / substeps
        self._queue = np.zeros((round(MAX_DELAY_S / self._dt) + 1, lanes, 2))
        self._now, self._lanes = 0, np.arange(lanes)
        self._delay = np.zeros(lanes, np.intp)
        self._rate, self._tilt = np.zeros((lanes, 1)), np.zeros((lanes, 2))

    def reset(self, lane: int, delay_s: float, lag_s: float) -> None:
        """Start a lane level, with nothing under way."""
        self._queue[:, lane] = self._tilt[lane] = 0.0
        self._delay[lane] = round(delay_s / self._dt)
        self._rate[lane] = -math.expm1(-self._dt / self._substeps / lag_s) if lag_s else 1.0

    def step(self, command: Array) -> Array:
        """The tilt at the end of each substep, ``(lanes, substeps, 2)``."""
        self._now = (self._now + 1) % len(self._queue)
        self._queue[self._now] = command
        target = self._queue[self._now - self._delay, self._lanes]
        tilts = np.empty((len(command), self._substeps, 2))
        for substep in range(self._substeps):
            self._tilt += (self._rate * (target - self._tilt)).clip(-self._max_step, self._max_step)
            tilts[:, substep] = self._tilt
        return tilts
