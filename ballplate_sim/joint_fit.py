"""From a tilt to joint targets, quickly."""

import numpy as np

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.arrays import Array
from ballplate_control.errors import UserError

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
