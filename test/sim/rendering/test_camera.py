import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from drawn import Stage
from rendered import qpos_at, rendered_clip
from trials import score

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.tracker import Tracker
from ballplate_sim.rendering.camera import Camera
from ballplate_sim.rendering.visuals import visual_scene
from ballplate_sim.scene import build_scene

RIG, BALL, TILT = Rig(), np.array([0.12, -0.09]), (0.1, -0.1)
QPOS = qpos_at(RIG, TILT, BALL)


@pytest.fixture(scope="module")
def camera():
    with closing(Camera(RIG)) as camera:
        yield camera


def test_clean_frames_over_the_whole_plate_and_tilt_range():
    result = score(rendered_clip(seed, 40, hard=False) for seed in range(3))
    assert result.found == 1 and result.rms_mm < 0.5


def test_frames_with_every_fault_at_once():
    result = score(rendered_clip(seed, 25, hard=True) for seed in range(4))
    assert result.found >= 0.99 and result.rms_mm < 1 and result.worst_mm < 5


def test_x_points_right_and_y_up(camera):
    image = camera.render(qpos_at(RIG, (0, 0), (0.1, 0.05))).astype(int)
    row, column = np.argwhere(image[..., 2] > 2 * image[..., 0]).mean(axis=0)
    expected = np.array([0.1, 0.05]) / 0.78 * 270 / np.tan(np.radians(21))
    np.testing.assert_allclose((column - 479.5, 269.5 - row), expected, atol=0.3)


def test_the_shift_moves_the_drawn_ball_along_the_tilted_plate(camera):
    qpos, shift = QPOS.copy(), np.array([0.06, -0.04])
    seen = Tracker(RIG, camera.model).find(camera.render(qpos, shift))
    np.testing.assert_allclose(seen.position, BALL + shift, atol=3e-4)
    assert (qpos == QPOS).all()


def test_a_nan_shift_gives_a_blank_frame(camera):
    image = camera.render(QPOS, np.array([0, np.nan]))
    assert image.shape == (540, 960, 3) and not image.any()


def test_settings_reach_the_camera_and_two_cameras_do_not_disturb_each_other(camera):
    before = camera.render(QPOS)
    view = {
        "yaw_deg": 90,
        "offset_m": (0.03, -0.02),
        "height_m": 0.9,
        "width_px": 801,
        "fov_deg": 45,
    }
    with closing(Camera(RIG.changed({"camera": view}))) as turned:
        assert (camera.render(QPOS) == before).all()
        seen = Tracker(RIG, turned.model).find(turned.render(QPOS))
    rotation, origin = Stage(eye=(0.03, -0.02, 0.9), yaw_deg=90).pose(TILT)
    np.testing.assert_allclose(seen.plate_rotation, rotation, atol=0.003)
    np.testing.assert_allclose(seen.view.origin, origin, atol=0.001)
    assert (camera.render(QPOS) == before).all()


def test_visuals_change_no_physics():
    visual, bare = visual_scene(RIG).compile(), build_scene(RIG).compile()
    np.testing.assert_allclose(visual.body_mass, bare.body_mass)
    assert (visual.qpos0 == bare.qpos0).all() and not visual.geom_contype.any()


def render_elsewhere(prelude="", **variables):
    """A process can load only one OpenGL backend."""
    script = f"""{prelude}
from ballplate_control.rig import Rig
from ballplate_sim.rendering.camera import Camera
camera = Camera(Rig())
print(camera.render({QPOS.tolist()})[270, 480].min() > 200)
camera.close()"""
    inherited = {k: v for k, v in os.environ.items() if k not in ("MUJOCO_GL", "PYOPENGL_PLATFORM")}
    command, environment = [sys.executable, "-c", script], {**inherited, **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_osmesa_renders_too():
    assert render_elsewhere(MUJOCO_GL="osmesa").stdout == "True\n"


NO_GL = """
import ctypes
load = ctypes.CDLL.__init__
def without_gl(self, name, *args, **kwargs):
    if any(part in str(name) for part in ("EGL", "OSMesa", "libGL", "OpenGL")):
        raise OSError(f"{name}: no such file")
    load(self, name, *args, **kwargs)
ctypes.CDLL.__init__ = without_gl
"""


def test_missing_gl_names_the_packages():
    last_line = render_elsewhere(NO_GL).stderr.splitlines()[-1]
    assert "UserError" in last_line
    assert "apt install libegl1" in last_line and "libosmesa6" in last_line


def test_a_backend_that_needs_a_display_is_refused(monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "glfw")
    with pytest.raises(UserError, match="valid: egl, osmesa"):
        Camera(RIG)
