"""The simulated overhead camera."""

import mujoco
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_model import nominal_camera
from ballplate_control.vision.images import Image
from ballplate_sim.rendering.gl import Canvas
from ballplate_sim.rendering.visuals import CAMERA, visual_scene


class Camera:
    """Renders one lane. Use it from one thread, and close it."""

    def __init__(self, rig: Rig) -> None:
        rig.require_markers_on_plate()
        #: The lens, as ``camera_info`` would give it.
        self.model = nominal_camera(rig.camera)
        spec = visual_scene(rig)
        # Multisampling and shadows are most of a software renderer's time.
        spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
        self._scene = spec.compile()
        self._data, self._view = mujoco.MjData(self._scene), mujoco.MjvCamera()
        self._view.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._view.fixedcamid = self._scene.camera(CAMERA).id
        self._canvas = Canvas(self._scene, self.model.width, self.model.height)

    def render(self, qpos: Array, ball_shift: Array | None = None) -> Image:
        """A BGR frame, with the ball moved by ``ball_shift`` (m) along the plate; black for NaN."""
        self._data.qpos = qpos
        if ball_shift is not None:
            if not np.isfinite(ball_shift).all():
                return np.zeros((self.model.height, self.model.width, 3), np.uint8)
            mujoco.mj_kinematics(self._scene, self._data)
            self._data.qpos[6:9] += self._data.body("plate").xmat.reshape(3, 3)[:, :2] @ ball_shift
        self._canvas.update(self._data, self._view)
        return self._canvas.draw()

    def close(self) -> None:
        """Free the renderer."""
        self._canvas.close()
