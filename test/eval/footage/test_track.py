import subprocess
import sys
import tracemalloc
from dataclasses import replace

import cv2
import footage_files as files
import numpy as np
import pytest
from commands import invoke
from drawn import Stage, lens

CAMERA = lens("plumb_bob")
BALLS = np.linspace((-0.15, 0.1), (0.15, -0.05), 12)
BALLS[5] = np.nan
FRAMES = [Stage(CAMERA).frame(None if i == 5 else BALLS[i], (0.05, i / 100)) for i in range(12)]
INFO = [files.info_message(CAMERA)]
JPEGS = [files.jpeg_message(frame) for frame in FRAMES]


@pytest.fixture
def track(tmp_path):
    """Runs the command into ``ball.csv``, with the right calibration unless told otherwise."""

    def call(source, *options, camera=CAMERA):
        if camera:
            options += ("--camera-info", files.write_camera_info(tmp_path / "camera.yaml", camera))
        return invoke("track", source, "--out", tmp_path / "ball.csv", *options)

    return call


def assert_tracked(result, tmp_path):
    assert result.exit_code == 0 and "found in 11 of 12 frames" in result.output
    lines = (tmp_path / "ball.csv").read_text().splitlines()
    assert lines[0] == "frame,found,x_m,y_m,t_s" and lines[6].startswith("5,0,,,")
    table = np.genfromtxt(lines[1:], delimiter=",")
    assert table[:, :2].tolist() == [[frame, frame != 5] for frame in range(12)]
    np.testing.assert_allclose(table[:, 2:4], BALLS, atol=0.0005)
    np.testing.assert_allclose(table[:, 4], np.arange(12) / 30, atol=1e-5)


def assert_refused(result, tmp_path, advice):
    assert result.exit_code == 1 and advice in result.output
    assert not (tmp_path / "ball.csv").exists()


def cut(path, fraction):
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    return path


def test_a_folder_is_read_in_numeric_order_without_its_other_files(track, tmp_path):
    folder = files.write_folder(tmp_path / "früh 1", FRAMES, ".JPG")
    for name in ("notes.txt", "._frame_0.JPG"):
        (folder / name).write_text("not a picture")
    result = track(folder)
    assert_tracked(result, tmp_path)
    assert "in 1: no ball on the plate" in result.output


@pytest.mark.parametrize("suffix", [".mp4", ".avi"])
def test_a_video_and_its_overlay(track, tmp_path, suffix):
    video, overlay = files.write_video(tmp_path / f"10:30{suffix}", FRAMES), tmp_path / f"o{suffix}"
    assert_tracked(track(video, "--overlay", overlay), tmp_path)
    written = cv2.VideoCapture(str(overlay))
    assert written.get(cv2.CAP_PROP_FRAME_COUNT) == 12
    assert (written.read()[1].astype(int) @ (-1, 1, -1) > 60).sum() > 200  # the green outlines


@pytest.mark.parametrize(
    ("storage", "entry"),
    [("mcap", ""), ("sqlite3", ""), ("mcap", "*.mcap"), ("sqlite3", "*.db3"), ("mcap", "*.yaml")],
)
def test_a_bag_brings_its_own_calibration(track, tmp_path, storage, entry):
    topics = {
        "/side/camera_info": [files.info_message(lens(height=1080))],
        "/top/camera_info": INFO,
        "/top/image_raw": [files.image_message(frame) for frame in FRAMES],
    }
    bag = files.write_bag(tmp_path / "bag", topics, storage)
    assert_tracked(track(next(bag.glob(entry)) if entry else bag, camera=None), tmp_path)


def test_a_bag_with_two_image_topics_needs_a_choice(track, tmp_path):
    topics = {"/top/image_raw/compressed": JPEGS, "/side": JPEGS[:1], "/top/camera_info": INFO}
    bag = files.write_bag(tmp_path / "bag", topics)
    assert_refused(track(bag), tmp_path, "give --topic: ")
    assert_refused(track(bag, "--topic", "top"), tmp_path, "unknown image topic 'top'; valid: ")
    assert_tracked(track(bag, "--topic", "top/image_raw/compressed", camera=None), tmp_path)


def test_an_uncalibrated_bag_needs_a_calibration_file(track, tmp_path):
    blank = files.info_message(replace(CAMERA, K=np.zeros((3, 3))))
    bag = files.write_bag(tmp_path / "bag", {"/image": JPEGS, "/camera_info": [blank]})
    assert_refused(track(bag, camera=None), tmp_path, "not calibrated; calibrate the camera")
    assert_tracked(track(bag), tmp_path)


def test_without_a_calibration_only_the_simulators_size_is_assumed(track, tmp_path):
    small = files.write_folder(tmp_path / "small", [FRAMES[0][:480]])
    assert_refused(track(small, camera=None), tmp_path, "give its file as --camera-info")
    assert_refused(track(small), tmp_path, "calibration is for 960 x 540; set the camera")
    result = track(files.write_folder(tmp_path / "full", FRAMES[:1]), camera=None)
    assert result.exit_code == 0 and "assuming the simulator's 42° lens" in result.output


def test_mono_footage(track, tmp_path):
    grey = FRAMES[0][..., 1]
    assert_refused(track(files.write_folder(tmp_path / "grey", [grey])), tmp_path, "is mono")
    video = files.write_video(tmp_path / "grey.mp4", [cv2.merge([grey] * 3)])
    assert_refused(track(video), tmp_path, "is mono")


def test_footage_with_no_markers_fails_with_advice(track, tmp_path):
    result = track(files.write_folder(tmp_path / "bare", [Stage(patches=()).frame((0, 0))]))
    assert result.exit_code == 1 and "no markers in view; aim the camera" in result.output


def test_footage_with_no_images(track, tmp_path):
    assert_refused(track(tmp_path), tmp_path, "holds no images")
    assert_refused(
        track(files.write_bag(tmp_path / "b", {"/i": INFO})), tmp_path, "holds no images"
    )


@pytest.mark.parametrize(("storage", "pattern"), [("mcap", "*.mcap"), ("sqlite3", "*.db3")])
def test_a_truncated_bag(track, tmp_path, storage, pattern):
    bag = files.write_bag(tmp_path / "bag", {"/image": JPEGS}, storage)
    cut(next(bag.glob(pattern)), 0.6)
    assert_refused(track(bag), tmp_path, "truncated or damaged")


def test_a_truncated_video_keeps_the_rows_that_could_be_read(track, tmp_path):
    assert_refused(
        track(cut(files.write_video(tmp_path / "a.mp4", FRAMES), 0.6)), tmp_path, "truncated"
    )
    result = track(cut(files.write_video(tmp_path / "a.avi", FRAMES), 0.6))
    assert result.exit_code == 1 and "truncated or damaged after" in result.output
    assert 5 < len((tmp_path / "ball.csv").read_text().splitlines()) < 10


def test_a_truncated_image_is_named(track, tmp_path):
    folder = files.write_folder(tmp_path / "frames", FRAMES[:3], ".jpg")
    cut(folder / "frame_2.jpg", 0.5)
    result = track(folder)
    assert result.exit_code == 1 and "frame_2.jpg: the image is truncated" in result.output
    assert "The 2 frames before are in" in result.output


def test_nothing_is_overwritten(track, tmp_path):
    video = files.write_video(tmp_path / "in.avi", FRAMES[:1])
    before = video.read_bytes()
    assert_refused(track(video, "--overlay", video), tmp_path, "choose another --overlay")
    assert_refused(track(video, "--overlay", tmp_path / "o.gif"), tmp_path, "valid: .mp4, .avi")
    (tmp_path / "ball.csv").write_text("mine")
    assert "already exists" in track(video).output
    assert (tmp_path / "ball.csv").read_text() == "mine" and video.read_bytes() == before


def test_frames_are_not_kept_in_memory(track, tmp_path):
    video = files.write_video(tmp_path / "long.mp4", FRAMES * 5)
    invoke("track", video, "--out", tmp_path / "imports_done.csv")
    tracemalloc.start()
    result = track(video, "--overlay", tmp_path / "overlay.mp4")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.exit_code == 0 and peak < 8 * FRAMES[0].nbytes


def test_it_runs_without_the_simulator_or_the_plotting_libraries(tmp_path):
    block = "dict.fromkeys(['mujoco', 'torch', 'scipy', 'matplotlib', 'rclpy'])"
    script = f"import sys; sys.modules.update({block}); from ballplate_eval.cli import main; main()"
    arguments = ["track", files.write_folder(tmp_path / "f", FRAMES[:1]), "--out", tmp_path / "o"]
    assert b"1 of 1" in subprocess.check_output([sys.executable, "-c", script, *arguments])
