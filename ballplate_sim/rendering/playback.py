"""Showing an episode: the scene posed from the ball's position and the tilt, with paths drawn."""

from dataclasses import dataclass
from itertools import pairwise

import mujoco
import numpy as np

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.arrays import Array
from ballplate_control.geometry import rotation_from_tilt
from ballplate_control.rig import Rig
from ballplate_control.vision.images import Image
from ballplate_sim.joint_fit import TiltToJoints
from ballplate_sim.rendering.gl import Canvas
from ballplate_sim.rendering.visuals import visual_scene

#: The most line segments in a drawn reference, and how many ticks the ball's trail covers.
PATH_SEGMENTS, TRAIL_TICKS = 150, 60
_PATH_RGBA, _TRAIL_RGBA, _TARGET_RGBA = np.array(
    [(0.0, 0.45, 0.7, 1), (0.85, 0.37, 0.0, 1), (0.0, 0.45, 0.7, 1)], np.float32
)


@dataclass(frozen=True)
class Clip:
    """One episode. Each array is ``(ticks, 2)``, and ``ball`` is NaN once it has dropped."""

    ball: Array
    reference: Array
    tilt: Array

    def error_m(self, tick: int) -> float:
        """The ball's distance from the reference; NaN once it has dropped."""
        return float(np.linalg.norm(self.ball[tick] - self.reference[tick]))


class Playback:
    """A scene that shows any tick of a clip."""

    def __init__(self, rig: Rig) -> None:
        spec = visual_scene(rig)
        spec.visual.quality.shadowsize = 0
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._rig = rig
        self._joints = TiltToJoints(Kinematics(rig.arm, rig.plate), rig.control.tilt_limit_rad)

    def aim(self, camera: mujoco.MjvCamera) -> None:
        """Look at the plate from the front and above."""
        camera.lookat, camera.distance = (0, 0.02, -0.07), 1.65 * self._rig.plate.size_m
        camera.azimuth, camera.elevation = 165.0, -30.0

    def pose(self, clip: Clip, tick: int) -> None:
        """Put the arm and the ball where they were. A dropped ball is out of sight."""
        centre = _on_plate(clip.ball[tick], clip.tilt[tick], self._rig.ball.radius_m)
        self.data.qpos[:6] = self._joints(clip.tilt[tick])
        self.data.qpos[6:9] = centre if np.isfinite(centre).all() else (0, 0, -50)
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)


class Stage:
    """Pictures of a playback. Close it."""

    def __init__(self, rig: Rig, size: tuple[int, int]) -> None:
        self.size, self._playback, self._camera = size, Playback(rig), mujoco.MjvCamera()
        self._playback.aim(self._camera)
        self._canvas = Canvas(self._playback.model, *size)

    def draw(self, clip: Clip, tick: int) -> Image:
        """A BGR image."""
        self._playback.pose(clip, tick)
        self._canvas.update(self._playback.data, self._camera)
        draw_paths(self._canvas.scene, clip, tick)
        return self._canvas.draw()

    def close(self) -> None:
        """Free the OpenGL context."""
        self._canvas.close()


def draw_paths(scene: mujoco.MjvScene, clip: Clip, tick: int) -> None:
    """Add the reference, its present point and the ball's trail to a scene."""
    path, tilt = clip.reference[:: max(1, len(clip.reference) // PATH_SEGMENTS)], clip.tilt[tick]
    trail = clip.ball[max(0, tick - TRAIL_TICKS) : tick + 1][::-2]
    _line(scene, _on_plate(path, tilt, 0.0005), 0.0012, _PATH_RGBA)
    _line(scene, _on_plate(trail, tilt, 0.002), 0.002, _TRAIL_RGBA)
    pin = [_on_plate(clip.reference[tick], tilt, height) for height in (0.0, 0.055)]
    _line(scene, np.array(pin), 0.002, _TARGET_RGBA)


def _on_plate(points: Array, tilt: Array, height: float) -> Array:
    rotation = rotation_from_tilt(tilt)
    return points @ rotation[:, :2].T + height * rotation[:, 2]


def _line(scene: mujoco.MjvScene, points: Array, radius: float, rgba: np.ndarray) -> None:
    box = mujoco.mjtGeom.mjGEOM_BOX
    for start, end in pairwise(points):
        if np.linalg.norm(end - start) > 1e-5 and scene.ngeom < scene.maxgeom:
            geom = scene.geoms[scene.ngeom]
            scene.ngeom += 1
            # A capsule's place and size, drawn as a box: a software renderer needs few triangles.
            mujoco.mjv_initGeom(geom, box, np.zeros(3), np.zeros(3), np.eye(3).ravel(), rgba)
            mujoco.mjv_connector(geom, mujoco.mjtGeom.mjGEOM_CAPSULE, radius, start, end)
            geom.type = box
