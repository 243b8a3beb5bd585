"""The MuJoCo scene, built from primitives. Its world frame is the plate's frame at home."""

import math
from typing import Any

import mujoco
import numpy as np

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.arrays import Array
from ballplate_control.geometry import GRAVITY
from ballplate_control.rig import Rig

#: Added inertia of each joint (kg m²). It dwarfs the links', so the servos are decoupled.
ARMATURE = 1000.0
_LINK_RGBA, _JOINT_RGBA = (0.72, 0.74, 0.76, 1.0), (0.45, 0.65, 0.82, 1.0)
_NO_CONTACT = {"contype": 0, "conaffinity": 0}


def substeps_for(rig: Rig, fewest: int, gravity_scale: float) -> int:
    """Physics steps a tick: as long as at 30 Hz at most, and so short that no ball tunnels.

    Neither a step's free fall nor the motion of the plate's corner may pass half the ball's radius.
    """
    depth, corner_speed = (
        rig.ball.radius_m / 2,
        rig.control.tilt_rate_limit_rad_s * rig.plate.size_m,
    )
    step_s = min(
        1 / (30 * fewest), math.sqrt(depth / (GRAVITY * gravity_scale)), depth / corner_speed
    )
    return max(fewest, math.ceil(rig.control.dt / step_s - 1e-9))


def build_scene(rig: Rig, substeps: int = 4) -> mujoco.MjSpec:
    """The arm, the ``plate`` and the ``ball``. ``qpos`` is six joints, then the ball's pose."""
    spec = mujoco.MjSpec()
    spec.memory = 1 << 20
    spec.option.timestep = rig.control.dt / substeps
    # The default tolerance stops early on so light a ball, and loses rolling resistance.
    spec.option.tolerance = 1e-12
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    # Without a warm start a step depends on the state alone, whichever lane ran before.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_WARMSTART
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    kinematics = Kinematics(rig.arm, rig.plate)
    plate = _add_arm(spec, kinematics).add_body(name="plate", **_pose(kinematics.links[-1]))
    half = np.array([rig.plate.size_m, rig.plate.size_m, rig.plate.thickness_m]) / 2
    plate.add_geom(
        name="plate",
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=half,
        pos=(0, 0, -half[2]),
        mass=rig.plate.mass_kg,
        rgba=(1, 1, 1, 1),
        **_NO_CONTACT,
    )
    radius = rig.ball.radius_m
    ball = spec.worldbody.add_body(name="ball", pos=(0, 0, radius))
    ball.add_freejoint()
    ball.add_geom(name="ball", size=(radius, 0, 0), rgba=(*rig.tracker.rgb, 1.0), **_NO_CONTACT)
    # A small ball needs a stiffer contact, or it sinks in by a part of its radius that shows.
    contact = {
        "solref": (0.02 * min(1, math.sqrt(radius / 0.008)), 1),
        "solimp": (0.99, 0.99, 0.001, 0.5, 2),
    }
    spec.add_pair(geomname1="plate", geomname2="ball", condim=3, **contact)
    return spec


def _add_arm(spec: mujoco.MjSpec, kinematics: Kinematics) -> mujoco.MjsBody:
    """Six links with deadbeat servos: each joint reaches its target in one Euler step."""
    step = spec.option.timestep
    body = spec.worldbody
    origins = [kinematics.base, *kinematics.links[:-1]]
    for index, (origin, link) in enumerate(zip(origins, kinematics.links, strict=True)):
        body = body.add_body(name=f"link_{index}", **_pose(origin))
        body.explicitinertial, body.mass, body.inertia = True, 0.1, (0.01, 0.01, 0.01)
        body.ipos = (0, 0, 0)
        body.add_joint(name=f"joint_{index}", axis=(0, 0, 1), armature=ARMATURE)
        servo = spec.add_actuator(target=f"joint_{index}", trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=ARMATURE / step**2, kv=ARMATURE / step)
        _draw_link(body, link[:3, 3], radius=0.05 if index < 3 else 0.035, last=index == 5)
    return body


def _draw_link(body: mujoco.MjsBody, end: Array, radius: float, last: bool) -> None:
    cylinder = mujoco.mjtGeom.mjGEOM_CYLINDER
    hub = (1.15 * radius, 1.15 * radius, 0)
    body.add_geom(type=cylinder, size=hub, rgba=_JOINT_RGBA, **_NO_CONTACT)
    # The last link stops short, so that it stays under the plate's top face.
    reach = (0, 0, 0, *(0.98 * end if last else end))
    if np.linalg.norm(end) > 1e-3:
        size = (radius, 0, 0)
        body.add_geom(type=cylinder, fromto=reach, size=size, rgba=_LINK_RGBA, **_NO_CONTACT)


def _pose(matrix: Array) -> dict[str, Any]:
    quat = np.empty(4)
    mujoco.mju_mat2Quat(quat, matrix[:3, :3].flatten())
    return {"pos": matrix[:3, 3], "quat": quat}
