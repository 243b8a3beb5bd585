"""Showing an episode: the scene posed from the ball's position and the tilt, with paths drawn."""

from itertools import pairwise

import mujoco
import numpy as np

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.arrays import Array
from ballplate_control.geometry import rotation_from_tilt
from ballplate_control.rig import Rig
from ballplate_sim.joint_fit import TiltToJoints
from ballplate_sim.rendering.visuals import visual_scene

#: The most line segments in a drawn reference, and how many ticks the ball's trail covers.
PATH_SEGMENTS, TRAIL_TICKS = 150, 60
_PATH_RGBA, _TRAIL_RGBA, _TARGET_RGBA = np.array(
    [(0.0, 0.45, 0.7, 1), (0.85, 0.37, 0.0, 1), (0.0, 0.45, 0.7, 1)], np.float32
)


class Playback:
    """One episode. Each array is ``(ticks, 2)``, and ``ball`` is NaN once it has dropped."""

    def __init__(self, rig: Rig, ball: Array, reference: Array, tilt: Array) -> None:
        spec = visual_scene(rig)
        spec.visual.quality.shadowsize = 0
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.ticks, self._rig = len(ball), rig
        self._ball, self._reference, self._tilt = ball, reference, tilt
        self._joints = TiltToJoints(Kinematics(rig.arm, rig.plate), rig.control.tilt_limit_rad)

    def aim(self, camera: mujoco.MjvCamera) -> None:
        """Look at the plate from the front and above."""
        camera.lookat, camera.distance = (0, 0.04, -0.11), 2.0 * self._rig.plate.size_m
        camera.azimuth, camera.elevation = 165.0, -30.0

    def pose(self, tick: int) -> None:
        """Put the arm and the ball where they were. A dropped ball is out of sight."""
        centre = self._on_plate(self._ball[tick], tick, self._rig.ball.radius_m)
        self.data.qpos[:6] = self._joints(self._tilt[tick])
        self.data.qpos[6:9] = centre if np.isfinite(centre).all() else (0, 0, -50)
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)

    def draw_paths(self, scene: mujoco.MjvScene, tick: int) -> None:
        """Add the reference, its present point and the ball's trail to a scene."""
        path = self._reference[:: max(1, self.ticks // PATH_SEGMENTS)]
        trail = self._ball[max(0, tick - TRAIL_TICKS) : tick + 1][::-2]
        _line(scene, self._on_plate(path, tick, 0.0005), 0.0012, _PATH_RGBA)
        _line(scene, self._on_plate(trail, tick, 0.002), 0.002, _TRAIL_RGBA)
        pin = [self._on_plate(self._reference[tick], tick, height) for height in (0.0, 0.055)]
        _line(scene, np.array(pin), 0.002, _TARGET_RGBA)

    def error_m(self, tick: int) -> float:
        """The ball's distance from the reference; NaN once it has dropped."""
        return float(np.linalg.norm(self._ball[tick] - self._reference[tick]))

    def _on_plate(self, points: Array, tick: int, height: float) -> Array:
        rotation = rotation_from_tilt(self._tilt[tick])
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
