from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from drawn import LENSES, lens

from ballplate_control.errors import UserError
from ballplate_control.geometry import CameraSettings
from ballplate_control.vision.camera_info import info_of, read_info
from ballplate_control.vision.camera_model import camera_from, load_camera_info, nominal_camera

POINTS = np.random.default_rng(0).uniform((-0.3, -0.25, 0.7), (0.3, 0.25, 0.9), (50, 3))
BOMB = "a0: &a0 [1, 1]\n" + "\n".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12))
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
    whole = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    fields |= {"p": np.zeros(12), "binning_x": 0, "binning_y": 0, "roi": whole}
    return info_of(SimpleNamespace(**{**fields, "distortion_model": "", **changes}))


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
        ("0, 0]}", f"{'1, ' * 11}1]}}", "at most 14 coefficients, not 15"),
        ("image_width: 960\nimage_height: 540\n", "", "image_width and image_height are missing"),
        ("camera_name: overhead", BOMB, "past the limit of 200,000 values"),
        ("image_height: 540", "", "image_height is missing"),
        ("960", "0", "no image size"),
        ("0, 0]}", "0,", "line 7"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, advice):
    with pytest.raises(UserError, match=f"camera.yaml.*{advice}"):
        load(tmp_path, FILE.replace(old, new))


def test_a_message_without_coefficients_is_a_pinhole():
    assert camera_from(message()).project(np.array([0.1, 0, 1])).tolist() == [370, 240]


def test_an_uncalibrated_message_says_how_to_calibrate():
    with pytest.raises(UserError, match=r"not calibrated.*cameracalibrator"):
        camera_from(message(k=np.zeros(9), width=0, height=0))


@pytest.mark.parametrize("name", ["plumb_bob", "rational_polynomial", "Brown Conrady"])
@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_any_length_of_d_is_opencvs_model(name, count):
    d = np.array(
        [0.3, -0.1, 0.001, 0.002, 0.01, 0.55, -0.05, 0.02, 0.01, -0.02, 0.02, 0.01, 0.03, -0.02]
    )[:count]
    camera = camera_from(message(distortion_model=name, d=d))
    expected = cv2.projectPoints(POINTS[:, None], np.zeros(3), np.zeros(3), camera.K, d)[0][:, 0]
    np.testing.assert_allclose(camera.project(POINTS), expected, atol=1e-8)


def test_a_fisheye_may_be_padded_with_zeros():
    camera = camera_from(message(distortion_model="equidistant", d=[0.1, 0.2, 0.3, 0.4, 0]))
    assert (camera.model, camera.distortion.tolist()) == ("equidistant", [0.1, 0.2, 0.3, 0.4])


def test_binning_that_the_calibration_already_allows_for_is_not_applied_twice():
    binned = message(binning_x=2, binning_y=2)
    assert [camera_from(binned, frame=size).K[0, 0] for size in ((320, 240), (640, 480))] == [
        250,
        500,
    ]


K, D = [701.5, 0, 480, 0, 702, 270, 0, 0, 1], [-0.2, 0.1, 1e-5, 2e-3]
ECHO = f"height: 540\nwidth: 960\ndistortion_model: plumb_bob\nd: {D}\nk: {K}\nbinning_x: 0\n---\n"
KALIBR = f"""\
  camera_model: pinhole
  distortion_coeffs: {D}
  distortion_model: radtan
  intrinsics: [701.5, 702, 480, 270]
  resolution: [960, 540]
  rostopic: /top/image_raw
"""
OPENCV_3 = f"%YAML:1.0\ncameraResolution: [ 960, 540 ]\ncameraMatrix: !!opencv-matrix\n   dt: d\n   data: {K}\ndist_coeffs: !!opencv-matrix\n   data: {D}\n"


def assert_is_the_lens(camera):
    assert (camera.width, camera.height, camera.K.ravel().tolist()) == (960, 540, K)
    assert camera.distortion.tolist() == [*D, 0]


@pytest.mark.parametrize(
    "text",
    [
        ECHO,
        ECHO * 10_000,
        ECHO.replace("\nd:", "\nD:").replace("\nk:", "\nK:"),
        "cam0:\n" + KALIBR,
        OPENCV_3,
    ],
    ids=range(5),
)
def test_files_of_ros_kalibr_and_opencv(tmp_path, text):
    assert_is_the_lens(load(tmp_path, text))


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_what_opencv_itself_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"a.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("mtx", np.reshape(K, (3, 3)))
    storage.write("distCoeffs", np.array([D]))
    storage.release()
    assert_is_the_lens(camera_from(read_info(path), frame=(960, 540)))
    with pytest.raises(UserError, match="image_height are missing"):
        camera_from(read_info(path), frame=(1920, 1080))


def test_of_kalibrs_cameras_the_topic_chooses(tmp_path):
    other = KALIBR.replace("/top", "/side").replace("701.5", "300")
    with pytest.raises(UserError, match="keep only the camera"):
        load(tmp_path, f"cam0:\n{other}cam1:\n{KALIBR}")
    assert_is_the_lens(
        camera_from(read_info(tmp_path / "camera.yaml", "/top/image_raw/compressed"))
    )
