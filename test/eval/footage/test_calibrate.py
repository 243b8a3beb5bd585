from contextlib import closing

import cv2
import numpy as np
import pytest
from commands import invoke
from drawn import CENTRES, MARKERS, WHITE, Patch, Stage, cover, lens
from footage_files import write_folder
from trials import degrade, relight

from ballplate_control.rig import Rig, load_rig
from ballplate_control.vision.survey import measure_markers
from ballplate_control.vision.tracker import Tracker
from ballplate_control.yaml_files import read_yaml
from ballplate_sim.rendering.camera import Camera

BALL, GREEN = (0.05, -0.1), (60, 190, 40)
RIG_FILE = """\
# Our lab's rig
pid: {kp: 0.80}  # tuned in May
tracker:
  # the green ball
  hue_deg: 10  # by eye
  size_tolerance: 0.2

arm:
  model: "ur5e"
  home_deg: [0, -90, 90, -90, 90, 0]
domains:
  my_lab: {delay_s: 0.1}
"""


def calibrate(tmp_path, image, text=None):
    rig_file = tmp_path / "rig.yaml"
    cv2.imwrite(str(tmp_path / "frame.png"), image)
    if text is not None:
        rig_file.write_text(text)
    return invoke("calibrate", tmp_path / "frame.png", "--config", rig_file), rig_file


@pytest.mark.parametrize("colour", [GREEN, (220, 90, 30), (30, 25, 220), (190, 140, 250)])
def test_a_new_colour_is_then_tracked_elsewhere_and_in_other_light(tmp_path, colour):
    stage = Stage(ball_colour=colour)
    result, rig_file = calibrate(tmp_path, stage.frame(BALL))
    assert "x +50 mm, y -100 mm" in result.output
    tracker = Tracker(load_rig(rig_file), lens())
    for brightness in (0.5, 1.2):
        seen = tracker.find(relight(stage.frame((-0.19, 0.18), (0.1, 0)), brightness))
        np.testing.assert_allclose(seen.position, (-0.19, 0.18), atol=0.001)


@pytest.mark.parametrize(
    "text",
    [
        RIG_FILE,
        "# only a comment",
        "pid: {kp: 1}\n# last",
        "tracker:  # later\n  # hue_deg: 3\npid:\n  kp: 1\n",
    ],
)
def test_the_rest_of_the_file_stays(tmp_path, text):
    result, rig_file = calibrate(tmp_path, Stage(ball_colour=GREEN).frame(BALL), text)
    assert result.exit_code == 0 and load_rig(rig_file).tracker.hue_deg == pytest.approx(128, abs=1)
    after = rig_file.read_text()
    assert set(text.splitlines()) - set(after.splitlines()) <= {"  hue_deg: 10  # by eye"}
    assert after.count("#") == text.count("#")


def test_a_linked_private_file_stays_linked_and_private(tmp_path):
    real = tmp_path / "real.yaml"
    real.touch(0o600)
    (tmp_path / "rig.yaml").symlink_to(real)
    calibrate(tmp_path, Stage().frame(BALL))
    assert "hue_deg" in read_yaml(real)["tracker"] and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("image", "advice"),
    [
        (Stage().frame(), "put the ball on it alone"),
        (Stage(ball_colour=(240, 240, 240)).frame(BALL), "use a coloured ball"),
        (Stage().frame(None, others=[(0, 0, 0.028, GREEN)]), "check ball.radius_m"),
        (Stage(patches=()).frame(BALL), "no markers in view"),
        (Stage().frame(BALL)[..., 1], "mono"),
    ],
)
def test_a_bad_frame_changes_nothing(tmp_path, image, advice):
    result, rig_file = calibrate(tmp_path, image, RIG_FILE)
    assert result.exit_code == 1 and advice in result.output
    assert rig_file.read_text() == RIG_FILE


def test_a_later_frame_can_be_chosen(tmp_path):
    folder = write_folder(tmp_path / "frames", [Stage().frame(), Stage().frame(BALL)])
    command = ("calibrate", folder, "--config", tmp_path / "rig.yaml", "--frame")
    assert "choose a lower --frame" in invoke(*command, 2).output
    assert "x +50 mm" in invoke(*command, 1).output


@pytest.mark.parametrize(
    "shifts",
    [
        [(0.01, 0), (0, 0), (0, 0), (0, 0)],
        [(0.01, 0.01), (-0.01, 0.01), (0.01, -0.01), (-0.01, -0.01)],
        [(0.01, 0.004), (0.003, 0.004), (0.01, -0.006), (0.003, -0.012)],
    ],
)
def test_markers_that_were_glued_amiss_are_measured(shifts):
    places = np.add(CENTRES, shifts)
    patches = tuple(Patch(tuple(place), marker=marker) for marker, place in enumerate(places))
    stage = Stage(lens("plumb_bob"), (0.05, -0.03, 0.95), 25, (0.03, 0.05), patches)
    image = degrade(stage.frame(BALL), np.random.default_rng(1))
    found = measure_markers(Rig(), stage.camera, image)
    np.testing.assert_allclose(found["shifts_m"], shifts, atol=0.0008)
    tracker = Tracker(Rig().changed({"markers": found}), stage.camera)
    for ball in ((-0.15, -0.15), (0.15, 0.1)):
        np.testing.assert_allclose(tracker.find(stage.frame(ball)).position, ball, atol=0.001)


def test_turned_markers_and_a_blue_ball_are_simulated_and_written(tmp_path):
    markers = {"turns_deg": [6, 0, -4, 1], "shifts_m": [[0.008, 0.005], [0, 0], [0, 0], [0, -0.01]]}
    with closing(
        Camera(Rig().changed({"markers": markers, "tracker": {"hue_deg": 225}}))
    ) as camera:
        image = camera.render(np.array([*np.radians(Rig().arm.home_deg), *BALL, 0.02, 1, 0, 0, 0]))
    result, rig_file = calibrate(tmp_path, image)
    rig = load_rig(rig_file)
    assert "x +50 mm, y -100 mm" in result.output
    assert rig.tracker.hue_deg == pytest.approx(225, abs=3)
    np.testing.assert_allclose(rig.markers.turns_deg, markers["turns_deg"], atol=0.7)
    np.testing.assert_allclose(rig.markers.shifts_m, markers["shifts_m"], atol=0.0006)


@pytest.mark.parametrize(
    ("patches", "text", "reason"),
    [
        ((Patch((0, 0), (0.6, 0.6), WHITE), *MARKERS), "", "edges are not clear"),
        ((*MARKERS, cover(2)), "", "not all four"),
        (MARKERS, "plate: {size_m: 0.48}", "check that, and markers.size_m"),
    ],
)
def test_it_says_when_it_cannot_measure_the_markers(tmp_path, patches, text, reason):
    result, rig_file = calibrate(tmp_path, Stage(patches=patches).frame(BALL), text)
    assert result.exit_code == 0 and "NOT measured" in result.output and reason in result.output
    assert read_yaml(rig_file).keys() - {"plate"} == {"tracker"}


def test_markers_off_the_plate_are_refused(tmp_path):
    result, rig_file = calibrate(tmp_path, Stage().frame(BALL), "plate: {size_m: 0.35}")
    advice = "set markers.offset_m to 0.148 or less"
    assert result.exit_code == 1 and advice in result.output
    assert advice in invoke("markers", "--config", rig_file, "--out", tmp_path / "m.pdf").output
