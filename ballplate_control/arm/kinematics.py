"""Forward and inverse kinematics of the arm, about the plate's centre."""

import numpy as np
from pydantic import model_validator

from ballplate_control.arrays import Array, cross
from ballplate_control.errors import unknown
from ballplate_control.geometry import PlateSettings, rotation_from_tilt
from ballplate_control.settings import Settings, setting

Six = tuple[float, float, float, float, float, float]

# d1, a2, a3, d4, d5, d6 in metres, from Universal Robots' published DH tables.
UR_LENGTHS = {
    "ur3": (0.1519, -0.24365, -0.21325, 0.11235, 0.08535, 0.0819),
    "ur5": (0.089159, -0.425, -0.39225, 0.10915, 0.09465, 0.0823),
    "ur10": (0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922),
    "ur3e": (0.15185, -0.24355, -0.2132, 0.13105, 0.08535, 0.0921),
    **dict.fromkeys(("ur5e", "ur7e"), (0.1625, -0.425, -0.3922, 0.1333, 0.0997, 0.0996)),
    **dict.fromkeys(("ur10e", "ur12e"), (0.1807, -0.6127, -0.57155, 0.17415, 0.11985, 0.11655)),
    "ur16e": (0.1807, -0.4784, -0.36, 0.17415, 0.11985, 0.11655),
    "ur8long": (0.2186, -0.8989, -0.7149, 0.1824, 0.1361, 0.1434),
    "ur15": (0.2186, -0.6475, -0.5164, 0.1824, 0.1361, 0.1434),
    "ur18": (0.2186, -0.475, -0.3389, 0.1824, 0.1361, 0.1434),
    "ur20": (0.2363, -0.862, -0.7287, 0.201, 0.1593, 0.1543),
    "ur30": (0.2363, -0.637, -0.5037, 0.201, 0.1593, 0.1543),
}
NEWTON_STEPS = 12


class ArmSettings(Settings):
    """The arm that holds the plate."""

    model: str = setting(
        "ur5e", "", f"The driver's `ur_type`: {', '.join(UR_LENGTHS)}. Or `custom`, with `dh`."
    )
    dh: tuple[tuple[float, float, float], ...] = setting(
        (), "m, m, °", "For `custom`: six rows [d, a, alpha] of standard DH parameters."
    )
    home_deg: Six = setting(
        (0.0, -90.0, 90.0, -90.0, 90.0, 0.0), "°", "Joint angles at which the plate is level."
    )

    @model_validator(mode="after")
    def _check_table(self) -> "ArmSettings":
        if self.model not in (models := [*UR_LENGTHS, "custom"]):
            raise ValueError(unknown("model", self.model, models))
        if len(self.dh) != (6 if self.model == "custom" else 0):
            raise ValueError("'model: custom' goes with six rows in dh, and other models with none")
        return self

    def table(self) -> Array:
        """Six rows of d (m), a (m) and alpha (°)."""
        if self.dh:
            return np.array(self.dh)
        d1, a2, a3, d4, d5, d6 = UR_LENGTHS[self.model]
        return np.array(
            [[d1, 0, 90], [0, a2, 0], [0, a3, 0], [d4, 0, 90], [d5, 0, -90], [d6, 0, 0]]
        )


def _transform(axis: int, degrees: float, offset: tuple[float, float, float]) -> Array:
    """A shift by ``offset``, then a turn about one coordinate axis."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    plane = [(axis + 1) % 3, (axis + 2) % 3]
    matrix = np.eye(4)
    matrix[np.ix_(plane, plane)] = [[cos, -sin], [sin, cos]]
    matrix[:3, 3] = offset
    return matrix


class Kinematics:
    """Poses are 4 x 4 matrices in the level frame, which is the plate's frame at home."""

    def __init__(self, arm: ArmSettings, plate: PlateSettings) -> None:
        self.home = np.radians(arm.home_deg)
        #: From each joint's frame, once turned, to the next one's. The last leads to the plate.
        self.links = np.array([_transform(0, alpha, (a, 0, d)) for d, a, alpha in arm.table()])
        self.links[-1] = self.links[-1] @ _transform(2, plate.yaw_deg, plate.offset_m)
        #: The robot's ``base`` frame.
        self.base = np.eye(4)
        self.base = np.linalg.inv(self.plate_pose(self.home[None])[0])

    def plate_pose(self, joints: Array) -> Array:
        """The plate's pose ``(lanes, 4, 4)`` for joint angles ``(lanes, 6)``."""
        return self._frames(joints)[-1]

    def jacobian(self, joints: Array) -> Array:
        """``(lanes, 6, 6)``: joint speeds to the plate centre's linear, then angular velocity."""
        return _jacobian(self._frames(joints))

    def solve(self, tilt: Array, start: Array | None = None) -> Array:
        """Joint angles ``(lanes, 6)`` that tilt the plate about its centre; NaN if there are none.

        Newton's method from ``start`` (home by default), so the angles stay on its branch. The
        target is an absolute pose, so repeated calls do not drift.
        """
        target = rotation_from_tilt(tilt)
        joints = np.broadcast_to(self.home if start is None else start, (len(tilt), 6))
        for _ in range(NEWTON_STEPS):
            frames = self._frames(joints)
            pose = frames[-1]
            # The small rotation from R to R*: half the sum of r_i x r*_i over their columns.
            turn = 0.5 * cross(pose[:, :3, :3].swapaxes(1, 2), target.swapaxes(1, 2)).sum(axis=1)
            error = np.concatenate([-pose[:, :3, 3], turn], axis=1)
            solved = np.abs(error).max(axis=1, keepdims=True) < 1e-9
            if solved.all():
                break
            jacobian = _jacobian(frames)
            # A trace of damping keeps a singular pose from raising; it then fails to converge.
            normal = jacobian.swapaxes(1, 2) @ jacobian + 1e-12 * np.eye(6)
            step = np.linalg.solve(normal, jacobian.swapaxes(1, 2) @ error[..., None])[..., 0]
            joints = np.where(solved, joints, joints + step.clip(-0.3, 0.3))
        return np.where(solved, joints, np.nan)

    def _frames(self, joints: Array) -> Array:
        """``(7, lanes, 4, 4)``: each joint's frame, whose z is its axis, then the plate's."""
        turns = np.zeros((len(joints), 6, 4, 4))
        cos, sin = np.cos(joints), np.sin(joints)
        turns[..., 0, 0] = turns[..., 1, 1] = cos
        turns[..., 1, 0], turns[..., 0, 1] = sin, -sin
        turns[..., 2, 2] = turns[..., 3, 3] = 1.0
        frames = np.empty((7, len(joints), 4, 4))
        frames[0] = self.base
        for index, link in enumerate((turns @ self.links).swapaxes(0, 1)):
            np.matmul(frames[index], link, out=frames[index + 1])
        return frames


def _jacobian(frames: Array) -> Array:
    axes, arms = frames[:-1, :, :3, 2], frames[-1, :, :3, 3] - frames[:-1, :, :3, 3]
    return np.concatenate([cross(axes, arms), axes], axis=-1).transpose(1, 2, 0)
