"""When the plate or the ball is not found, the reason is the true one."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from drawn import CENTRES, MARKERS, Patch, Stage, cover, lens

from ballplate_control.rig import Rig
from ballplate_control.vision.calibration import measure_colour
from ballplate_control.vision.tracker import Tracker

BALL, TILT = (0.1, -0.05), (0.05, -0.03)
FRAME = Stage().frame(BALL, TILT)
WIDE = replace(
    lens(),
    K=lens().K * [[0.55, 1, 1], [1, 0.55, 1], [1, 1, 1]],
    distortion=np.array([-0.3, 0.08, 0, 0, 0]),
)


def glued(*patches, **stage):
    return Stage(patches=patches, **stage).frame(BALL, TILT)


def lit(*gains):
    return (FRAME * np.array(gains)).clip(0, 255).astype(np.uint8)


def printed(dictionary, ids):
    image, codes = (
        Stage(patches=()).frame(BALL),
        cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, dictionary)),
    )
    draw = getattr(cv2.aruco, "generateImageMarker", None) or cv2.aruco.drawMarker
    for marker, (x, y) in zip(ids, CENTRES, strict=True):
        left, top = int(462 + 879 * x), int(252 - 879 * y)
        cells = cv2.resize(draw(codes, marker, 288), (36, 36), interpolation=cv2.INTER_AREA)
        image[top : top + 36, left : left + 36] = 25 + 0.8 * cells[..., None]
    return image


CASES = {
    "too few markers in view; uncover 2, 3": lambda: glued(*MARKERS[:2]),
    "too few markers in view; uncover 0, 2": lambda: glued(
        *MARKERS, cover(0, (228,) * 3), cover(2, (228,) * 3)
    ),
    "another order: 2 is at (+,+), 3 is at (-,+)": lambda: glued(
        *(Patch(at, marker=m) for at, m in zip(CENTRES, (0, 1, 3, 2), strict=True)), yaw_deg=90
    ),
    "marker 1 is turned": lambda: glued(
        MARKERS[0], replace(MARKERS[1], quarter_turns=1), MARKERS[2]
    ),
    "another dictionary, DICT_5X5;": lambda: printed("DICT_5X5_50", range(4)),
    "another dictionary, DICT_APRILTAG_36h11": lambda: printed("DICT_APRILTAG_36h11", range(4)),
    "have the ids 10, 11, 12, 13": lambda: printed("DICT_4X4_50", range(10, 14)),
    "is mirrored": lambda: cv2.flip(FRAME, 1),
    "would be 30 mm wide": lambda: glued(*(replace(each, size=(0.03, 0.03)) for each in MARKERS)),
    "layout; place them": lambda: glued(*MARKERS[:3], Patch((0.17, 0.18), marker=3)),
    "another lens": lambda: Stage(WIDE, eye=(0.1, 0, 0.45)).frame(BALL, TILT),
    "picture is too dark": lambda: lit(0.03),
    "plate is too dark": lambda: lit(0.1),
    "overexposed": lambda: lit(5),
    "something there has another": lambda: Stage(ball_colour=(230, 90, 20)).frame(BALL),
}


@pytest.mark.parametrize("reason", CASES)
def test_the_reason_is_the_true_one(reason):
    assert reason in Tracker(Rig(), lens()).find(CASES[reason]()).problem


@pytest.mark.parametrize(
    "gains", [(0.35, 0.7, 1.05), (0.2, 0.55, 1), (1.1, 0.8, 0.45), (0.5, 1, 0.5)]
)
def test_the_ball_is_found_in_coloured_light_and_when_that_changes(gains):
    tracker = Tracker(Rig(), lens())
    assert tracker.find(lit(*gains)).position == pytest.approx(BALL, abs=0.0005)
    for image in (FRAME, lit(*gains)):
        tracker.find(image)  # a sudden change may cost a frame
        assert tracker.find(image).position == pytest.approx(BALL, abs=0.0005)
    assert measure_colour(Rig(), lens(), lit(*gains))[0]["hue_deg"] == pytest.approx(26, abs=4)
