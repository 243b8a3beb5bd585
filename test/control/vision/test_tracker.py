from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
from drawn import CENTRES, LENSES, MARKERS, ORANGE, SKIN, Patch, Stage, cover, lens
from trials import drawn_clip, relight, score

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.aruco import pattern
from ballplate_control.vision.overlay import draw_overlay
from ballplate_control.vision.tracker import Tracker

RIG, STAGE, BALL, TILT = Rig(), Stage(), (0.12, -0.09), (0.08, -0.1)
FRAME = STAGE.frame(BALL, TILT)


def error_mm(detection, ball=BALL):
    return 1000 * np.linalg.norm(detection.position - ball)


def both_ways(image, rig=RIG):
    """What a new tracker sees, and one that was already following the plate."""
    following = Tracker(rig, lens())
    following.find(FRAME)
    return Tracker(rig, lens()).find(image), following.find(image)


def assert_not_seen(image, advice, rig=RIG):
    for detection in both_ways(image, rig):
        assert np.isnan(detection.position).all()
        assert advice in detection.problem


def with_patches(*patches, ball=BALL):
    return Stage(patches=(*MARKERS, *patches)).frame(ball, TILT)


def test_clean_frames_over_the_whole_plate_and_tilt_range():
    result = score(drawn_clip(seed, 20, hard=False) for seed in range(4))
    assert result.found == 1 and result.rms_mm < 0.5


def test_frames_with_every_fault_at_once():
    result = score(drawn_clip(seed, 20, hard=True) for seed in range(6))
    assert result.found >= 0.99 and result.rms_mm < 1 and result.worst_mm < 5


@pytest.mark.parametrize("name", LENSES)
def test_each_lens_model_is_undone(name):
    image = Stage(lens(name), eye=(0.2, 0, 0.8)).frame(BALL, TILT)
    assert error_mm(Tracker(RIG, lens(name)).find(image)) < 0.3


def test_a_ball_off_the_axis_has_no_parallax_error():
    assert error_mm(Tracker(RIG, lens()).find(STAGE.frame((0.15, 0))), (0.15, 0)) < 0.2


@pytest.mark.parametrize("yaw_deg", [90, 180, 270])
def test_a_turned_camera_gives_the_same_position_and_shows_in_the_rotation(yaw_deg):
    stage = Stage(yaw_deg=yaw_deg)
    for detection in both_ways(stage.frame(BALL, TILT)):
        assert error_mm(detection) < 0.3
        np.testing.assert_allclose(detection.plate_rotation, stage.pose(TILT)[0], atol=0.003)


@pytest.mark.parametrize("ball", [*CENTRES, (0.2285, 0.2285), (-0.24, 0), (0.17, -0.19)])
def test_the_ball_is_found_on_a_marker_and_at_the_very_edge(ball):
    assert all(error_mm(each, ball) < 0.5 for each in both_ways(STAGE.frame(ball, TILT)))


@pytest.mark.parametrize("marker", range(4))
def test_one_covered_marker(marker):
    for detection in both_ways(with_patches(cover(marker))):
        assert error_mm(detection) < 0.5
        assert set(detection.markers) == {0, 1, 2, 3} - {marker}


@pytest.mark.parametrize("marker", [1, 2, 3])
def test_one_covered_marker_and_the_ball_on_another(marker):
    ball = np.multiply(CENTRES[marker], 0.95)
    assert all(error_mm(each, ball) < 2 for each in both_ways(with_patches(cover(0), ball=ball)))


@pytest.mark.parametrize("hidden", [(0, 1), (0, 3), (0, 1, 2)])
def test_too_few_markers(hidden):
    names = ", ".join(map(str, hidden))
    assert_not_seen(with_patches(*map(cover, hidden)), f"too few markers in view; uncover {names},")


@pytest.mark.parametrize("image", [0 * FRAME, Stage(patches=()).frame(BALL)])
def test_no_markers_in_a_blank_or_bare_image(image):
    assert_not_seen(image, "no markers in view; aim the camera")


def test_one_id_twice_is_noticed_at_once_or_by_the_next_search():
    image, tracker = with_patches(Patch((0, 0.1), marker=2)), Tracker(RIG, lens())
    assert "marker 2 is in view twice" in tracker.find(image).problem
    tracker.find(FRAME)
    later = [tracker.find(image) for _ in range(RIG.tracker.search_every + 1)]
    assert all("twice" in each.problem for each in later[-2:])
    assert all(error_mm(each) < 0.3 for each in later[:-2])


@pytest.mark.filterwarnings("error")
def test_clutter_and_noise_over_the_plate_never_raise_or_misplace():
    rng, tracker, errors = np.random.default_rng(0), Tracker(RIG, lens()), []
    for _ in range(60):
        image = FRAME.copy()
        for x, y in rng.choice([270, 630], (3, 2)) - (0, 215) + rng.integers(0, 50, (3, 2)):
            window = image[y : y + rng.integers(10, 50), x : x + rng.integers(10, 50)]
            window[:] = rng.integers(
                0, 256, rng.choice([1, 3]) if rng.random() < 0.7 else window.shape
            )
        errors.append(error_mm(tracker.find(image)))
    assert np.isfinite(errors).sum() > 20 and np.nanmax(errors) < 5


def test_a_marker_of_another_id_is_ignored():
    image = FRAME.copy()
    image[250:286, 420:456] = 255 * pattern(7).repeat(6, 0).repeat(6, 1)[..., None]
    assert error_mm(Tracker(RIG, lens()).find(image)) < 0.3


def test_markers_in_the_wrong_places_are_refused():
    swapped = [
        replace(patch, marker=marker) for patch, marker in zip(MARKERS, (0, 1, 3, 2), strict=True)
    ]
    new, following = both_ways(with_patches(*swapped))
    assert (
        "in another order" in new.problem and "do not fit the plate's layout" in following.problem
    )
    assert_not_seen(FRAME, "markers.offset_m", RIG.changed({"markers": {"offset_m": 0.16}}))


def test_markers_glued_a_millimetre_off_still_serve():
    slips = [(0.001, 0), (0, -0.001), (-0.0007, 0.0007), (0, 0.001)]
    glued = [Patch(tuple(np.add(CENTRES[i], slips[i])), marker=i) for i in range(4)]
    for detection in both_ways(Stage(patches=tuple(glued)).frame(BALL, TILT)):
        assert error_mm(detection) < 2 and len(detection.markers) == 4


def test_a_plate_that_fills_too_little_of_the_image():
    assert_not_seen(
        FRAME, "move the camera closer", RIG.changed({"tracker": {"min_plate_area": 0.5}})
    )


def test_changed_light():
    for gains in product((0.5, 1, 1.4), (0.85, 1.15), (0.85, 1.15)):
        assert all(error_mm(each) < 0.5 for each in both_ways(relight(FRAME, *gains))), gains


@pytest.mark.parametrize(
    "other",
    [
        (0.31, 0, 0.06, ORANGE),
        (0, 0.27, 0.02, ORANGE),
        (0, 0, 0.04, ORANGE),
        (0, 0, 0.012, ORANGE),
        (0, 0, 0.02, SKIN),
    ],
)
def test_another_object_is_not_taken_for_the_ball(other):
    assert_not_seen(STAGE.frame(None, TILT, [other]), "ball")
    assert all(error_mm(each) < 0.3 for each in both_ways(STAGE.frame(BALL, TILT, [other])))


def test_the_ball_at_the_edge_beside_a_large_orange_object():
    image = with_patches(Patch((0.285, 0), (0.07, 0.2), ORANGE), ball=(0.22, 0))
    assert all(error_mm(each, (0.22, 0)) < 1 for each in both_ways(image))


@pytest.mark.parametrize("skin", [SKIN, (45, 80, 140)])
def test_a_hand_passing_over_the_ball_never_misplaces_it(skin):
    tracker, errors = Tracker(RIG, lens()), []
    for x in range(480, 590, 3):
        image = cv2.ellipse(FRAME.copy(), (x, 350), (60, 40), 0, 0, 360, skin, cv2.FILLED)
        errors.append(error_mm(tracker.find(cv2.line(image, (x, 350), (x, 539), skin, 45))))
    assert errors[0] < 0.3 and np.isnan(errors[-1]) and np.nanmax(errors) < 3


def test_two_balls_are_not_guessed_between():
    assert_not_seen(STAGE.frame(BALL, TILT, [(0, 0, 0.02, ORANGE)]), "more than one ball")


def test_a_lost_ball_is_found_in_the_first_frame_wherever_it_is_put_back():
    tracker = Tracker(RIG, lens())
    for gap, ball in ((STAGE.frame(), (-0.2, 0.1)), (0 * FRAME, (0.1, 0.21))):
        assert tracker.find(gap).problem
        assert error_mm(tracker.find(STAGE.frame(ball, TILT)), ball) < 0.3


def test_a_mono_picture_in_three_channels_is_named():
    assert_not_seen(cv2.merge([FRAME[..., 1]] * 3), "the image is mono")


def test_a_calibration_of_another_size_is_refused():
    with pytest.raises(
        UserError, match="is 960 x 540, but the calibration is for 1920 x 1080; set"
    ):
        Tracker(RIG, lens(height=1080)).find(FRAME)


def test_a_red_ball_whose_hues_pass_zero():
    rig, image = (
        RIG.changed({"tracker": {"hue_deg": 5}}),
        Stage(ball_colour=(50, 20, 230)).frame(BALL),
    )
    assert error_mm(Tracker(rig, lens()).find(image)) < 0.3


def test_after_a_reset_the_same_frames_give_the_same_bits():
    camera, frames = drawn_clip(0, 6, hard=False)
    images, tracker = [image for image, _ in frames], Tracker(RIG, camera)
    first = [tracker.find(image).position.tolist() for image in images]
    tracker.reset()
    assert [tracker.find(image).position.tolist() for image in images] == first


def test_the_overlay_rings_the_ball_on_a_copy_and_captions_a_problem():
    image, tracker = STAGE.frame((0, -0.1)), Tracker(RIG, lens())
    before = image.copy()
    ring = (draw_overlay(image, tracker.find(image), RIG) != image).any(axis=2)[320:400, 440:520]
    np.testing.assert_allclose(np.argwhere(ring).mean(axis=0), (39.7, 39.5), atol=1)
    assert (image == before).all()
    assert draw_overlay(0 * image, tracker.find(0 * image), RIG)[:30].max() > 200
