"""MuJoCo states with a known tilt and ball position, for the simulated camera to draw."""

import numpy as np

from ballplate_control.geometry import rotation_from_tilt
from ballplate_control.kinematics import Kinematics


def qpos_at(rig, tilt, ball):
    """The arm holding ``tilt`` (rad), with the ball lying at ``ball`` (m) in the plate frame."""
    tilt = np.asarray(tilt, dtype=float)
    joints = Kinematics(rig.arm, rig.plate).solve(tilt[None])[0]
    centre = rotation_from_tilt(tilt) @ [*ball, rig.ball.radius_m]
    return np.array([*joints, *centre, 1, 0, 0, 0])
