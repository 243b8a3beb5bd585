"""Drawing a MuJoCo scene with no display."""

import importlib
import os
from typing import Any

import cv2
import mujoco
import numpy as np

from ballplate_control.errors import UserError, unknown
from ballplate_control.vision.images import Image

#: The Debian packages behind each headless OpenGL backend.
BACKENDS = {"egl": "libegl1 libgl1 libgl1-mesa-dri", "osmesa": "libosmesa6"}


def headless_context(width: int, height: int) -> Any:
    """A current OpenGL context from ``MUJOCO_GL``'s backend, which is EGL unless it is set.

    MuJoCo's own ``Renderer`` takes the backend that was set when ``mujoco`` was first imported.
    """
    backend = os.environ.get("MUJOCO_GL", "").strip().lower() or "egl"
    if backend not in BACKENDS:
        raise unknown("headless MUJOCO_GL", backend, BACKENDS)
    try:
        context = importlib.import_module(f"mujoco.{backend}").GLContext(width, height)
        context.make_current()
    except Exception as error:  # PyOpenGL reports a missing library by whatever breaks first
        (other,) = set(BACKENDS) - {backend}
        raise UserError(
            f"rendering needs OpenGL, and {backend} did not start ({error}). Run `sudo apt install "
            f"{BACKENDS[backend]}`, or install {BACKENDS[other]} and set MUJOCO_GL={other}"
        ) from None
    return context


class Canvas:
    """An offscreen picture of one model. Use it from one thread, and close it."""

    def __init__(self, model: mujoco.MjModel, width: int, height: int) -> None:
        model.vis.global_.offwidth, model.vis.global_.offheight = width, height
        self._model, self._gl = model, headless_context(width, height)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._pixels = np.empty((height, width, 3), np.uint8)
        #: What :meth:`draw` draws. Add geoms or change flags after :meth:`update`.
        self.scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 1000)
        self.options = mujoco.MjvOption()

    def update(self, data: mujoco.MjData, camera: mujoco.MjvCamera) -> None:
        """Fill the scene from ``data.qpos``, as ``camera`` sees it."""
        mujoco.mj_kinematics(self._model, data)
        mujoco.mj_camlight(self._model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, data, self.options, None, camera, everything, self.scene
        )

    def draw(self) -> Image:
        """The scene, as a new BGR image."""
        self._gl.make_current()
        mujoco.mjr_render(self._viewport, self.scene, self._context)
        mujoco.mjr_readPixels(self._pixels, None, self._viewport, self._context)
        return cv2.cvtColor(cv2.flip(self._pixels, 0), cv2.COLOR_RGB2BGR)

    def close(self) -> None:
        """Free the context. Closing twice is harmless."""
        if self._gl:
            self._gl.make_current()
            self._context.free()
            self._gl.free()
            self._gl = None
