"""Notices a plate that is mounted at another angle than the rig file says.

The joints and the markers each give the plate's tilt. On a turned plate the two point apart.
"""

import cmath
import math

from ballplate_control.arrays import Array
from ballplate_control.geometry import PlateSettings, tilt_from_rotation

#: The tilts must add up to this (rad², over frames), and agree this well, before it judges.
ENOUGH_MOTION, COHERENCE = 0.005, 0.8
#: A camera's latency turns the tilts apart too, so only a gross error is judged.
MAX_ANGLE_DEG = 45.0


class MountCheck:
    """Tilts are complex numbers here, so that their quotient's angle is the mounting error."""

    def __init__(self, plate: PlateSettings) -> None:
        self._plate = plate
        self._first: Array | None = None
        self._count, self._joint_energy, self._seen_energy = 0, 0.0, 0.0
        self._joint_mean = self._seen_mean = self._product = 0j

    def problem(self, rotation: Array, tilt: Array) -> str:
        """Take the plate's rotation as seen and its tilt by the joints. Empty if they agree."""
        if self._first is None:
            self._first = rotation
        # Welford's running sums, about the means
        self._count += 1
        joint = complex(*tilt) - self._joint_mean
        seen = complex(*tilt_from_rotation(self._first.T @ rotation)) - self._seen_mean
        self._joint_mean += joint / self._count
        self._seen_mean += seen / self._count
        weight = 1 - 1 / self._count
        self._product += weight * joint * seen.conjugate()
        self._joint_energy += weight * abs(joint) ** 2
        self._seen_energy += weight * abs(seen) ** 2
        angle = math.degrees(cmath.phase(self._product))
        coherent = abs(self._product) > COHERENCE * math.sqrt(
            self._joint_energy * self._seen_energy
        )
        if self._joint_energy < ENOUGH_MOTION or not coherent or abs(angle) < MAX_ANGLE_DEG:
            return ""
        yaw = 5 * round((self._plate.yaw_deg + angle) / 5) % 360
        return f"the plate tilts the wrong way; set plate.yaw_deg to about {yaw}"
