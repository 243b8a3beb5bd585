from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from drawn import LENSES, lens

from ballplate_control.errors import UserError
from ballplate_control.geometry import CameraSettings
from ballplate_control.vision.camera_model import CameraModel, load_camera_info, nominal_camera

POINTS = np.random.default_rng(0).uniform((-0.3, -0.25, 0.7), (0.3, 0.25, 0.9), (50, 3))
FILE = """\
image_width: 960
image_height: 540
camera_name: overhead
camera_matrix: {rows: 3, cols: 3, data: [701.5, 0, 480, 0., 702, 2.7e2, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.2, 0.1, 1e-05, 0, 0]}
"""


def load(tmp_path, text):
    (tmp_path / "camera.yaml").write_text(text)
    return load_camera_info(tmp_path / "camera.yaml")


def message(**changes):
    fields = {"width": 640, "height": 480, "k": [500, 0, 320, 0, 500, 240, 0, 0, 1], "d": []}
    return SimpleNamespace(**{**fields, "distortion_model": "", **changes})


@pytest.mark.parametrize("name", LENSES)
def test_projection_is_opencvs_and_rays_undo_it(name):
    camera, zero = lens(name), np.zeros(3)
    library = cv2.fisheye if name == "equidistant" else cv2
    expected = library.projectPoints(POINTS[:, None], zero, zero, camera.K, camera.distortion)[0]
    np.testing.assert_allclose(camera.project(POINTS), expected[:, 0], atol=1e-8)
    np.testing.assert_allclose(camera.rays(expected[:, 0]), POINTS / POINTS[:, 2:], atol=1e-4)


def test_the_nominal_camera_sees_42_degrees_from_top_to_bottom():
    edges = np.array([[0, -1, 1], [0, 1, 1]]) * (0, np.tan(np.radians(21)), 1)
    pixels = nominal_camera(CameraSettings()).project(edges)
    np.testing.assert_allclose(pixels, [[479.5, -0.5], [479.5, 539.5]])


def test_a_file_may_mix_ints_and_floats_and_leave_out_the_model(tmp_path):
    camera = load(tmp_path, FILE.replace("distortion_model: plumb_bob\n", ""))
    assert (camera.width, camera.height, camera.model) == (960, 540, "plumb_bob")
    assert camera.K.tolist() == [[701.5, 0, 480], [0, 702, 270], [0, 0, 1]]
    assert camera.distortion.tolist() == [-0.2, 0.1, 1e-5, 0, 0]


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("701.5", "0", "not calibrated; calibrate"),
        ("701.5", ".nan", "9 finite numbers"),
        ("701.5", "wide", "9 finite numbers"),
        ("701.5", "701,5", "9 finite numbers"),
        ("0, 0, 1]", "480, 270, 1]", r"must be \[fx, 0, cx"),
        ("plumb_bob", "omni", "valid: plumb_bob, rational_polynomial, equidistant"),
        ("plumb_bob", "equidistant", "4 finite numbers"),
        ("image_height: 540", "", "image_height is missing"),
        ("960", "0", "no image size"),
        ("0, 0]}", "0,", "line 7"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, advice):
    with pytest.raises(UserError, match=f"camera.yaml.*{advice}"):
        load(tmp_path, FILE.replace(old, new))


def test_a_message_without_coefficients_is_a_pinhole():
    assert CameraModel.from_message(message()).project(np.array([0.1, 0, 1])).tolist() == [370, 240]


def test_an_uncalibrated_message_says_how_to_calibrate():
    with pytest.raises(UserError, match=r"not calibrated.*cameracalibrator"):
        CameraModel.from_message(message(k=np.zeros(9), width=0, height=0))
