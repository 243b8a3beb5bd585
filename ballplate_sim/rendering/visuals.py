"""What only a picture needs: markers, light, a floor and the overhead camera."""

import math

import mujoco
import numpy as np

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.rig import Rig
from ballplate_control.vision import aruco
from ballplate_sim.scene import build_scene

CAMERA = "overhead"
FLOOR_RGBA = (0.30, 0.33, 0.36, 1.0)
_TEXELS_PER_CELL = 16
#: How far the markers stand above the plate, so that the depth buffer tells them apart.
_PAPER_M = 2e-5
_DECOR = {"contype": 0, "conaffinity": 0, "mass": 0}


def visual_scene(rig: Rig) -> mujoco.MjSpec:
    """The physics scene with the same ``qpos``, ready to draw. Its camera is ``overhead``."""
    spec = build_scene(rig)
    for marker in aruco.IDS:
        _add_marker(spec, rig, marker)
    spec.worldbody.add_geom(
        name="floor",
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=(10, 10, 10),
        pos=(0, 0, Kinematics(rig.arm, rig.plate).base[2, 3]),
        rgba=FLOOR_RGBA,
        **_DECOR,
    )
    spec.worldbody.add_camera(
        name=CAMERA,
        pos=(*rig.camera.offset_m, rig.camera.height_m),
        quat=_about_z(rig.camera.yaw_deg),
        fovy=rig.camera.fov_deg,
    )
    _add_light(spec)
    # Clipping planes are given in extents.
    spec.stat.extent, spec.visual.map.znear, spec.visual.map.zfar = 1.0, 0.1, 30.0
    return spec


def _about_z(angle_deg: float) -> tuple[float, float, float, float]:
    half = math.radians(angle_deg) / 2
    return math.cos(half), 0.0, 0.0, math.sin(half)


def _add_light(spec: mujoco.MjSpec) -> None:
    """A lamp off to one side, so that the ball is shaded unevenly."""
    headlight = spec.visual.headlight
    headlight.ambient, headlight.diffuse, headlight.specular = (0.45,) * 3, (0.15,) * 3, (0,) * 3
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=(-0.6, 0.4, 2),
        dir=(0.3, -0.2, -1),
        diffuse=(0.35,) * 3,
        specular=(0.1,) * 3,
    )


def _add_marker(spec: mujoco.MjSpec, rig: Rig, marker: int) -> None:
    """The texture holds half a cell of white too, so its filtering smooths the marker's edge."""
    name = f"marker_{marker}"
    texels = aruco.pattern(marker).repeat(_TEXELS_PER_CELL, 0).repeat(_TEXELS_PER_CELL, 1)
    texels = np.pad(texels, _TEXELS_PER_CELL // 2, constant_values=True)
    side = len(texels)
    texture = spec.add_texture(
        name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=side, height=side, nchannel=3
    )
    texture.data = np.where(texels, 255, 20).astype(np.uint8).repeat(3).tobytes()
    spec.add_material(name=name).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    half = rig.markers.size_m / 2 * (aruco.CELLS + 1) / aruco.CELLS
    spec.body("plate").add_geom(
        name=name,
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=(half, half, _PAPER_M),
        pos=aruco.centres(rig.markers)[marker],
        quat=_about_z(rig.markers.turns_deg[marker]),
        material=name,
        **_DECOR,
    )
