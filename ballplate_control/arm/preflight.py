"""The checks of ``ballplate check``, on what was heard in a few seconds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ballplate_control.arm.driver_state import DriverState
from ballplate_control.arm.safety import ArmRig, pose_problem
from ballplate_control.vision.live_tracker import LiveTracker
from ballplate_control.vision.tracker import Detection
from ballplate_control.vision.vision_settings import VisionRig

MIN_SLIDER_PERCENT = 50.0
#: The slowest camera, as a fraction of the control rate.
MIN_RATE = 0.5
MAX_TURN_DEG = 20.0


@dataclass(frozen=True)
class Finding:
    """One check: what was found, or what is wrong and its fix."""

    name: str
    passed: bool
    text: str


def _finding(name: str, problem: str, fine: str) -> Finding:
    return Finding(name, not problem, problem or fine)


def check_arm(rig: ArmRig, driver: DriverState, now: float) -> list[Finding]:
    """Program, slider, controller, joints and pose."""
    speed, mock = driver.speed_percent or 0.0, driver.is_mock
    slow = (
        ""
        if mock or speed >= MIN_SLIDER_PERCENT
        else f"at {speed:.0f} %, too slow; raise it to 100 %"
    )
    stale = driver.joints_problem(now, 0.5)
    pose = "unknown without the joints" if stale else pose_problem(rig, driver.joints)
    return [
        _finding("program", driver.program_problem(), "mock hardware" if mock else "running"),
        _finding(
            "slider", driver.slider_problem() or slow, "mock hardware" if mock else f"{speed:.0f} %"
        ),
        _finding("controller", driver.subscriber_problem(), "subscribes to the trajectory"),
        _finding("joints", stale, "all six are reported"),
        _finding("pose", pose, "at home"),
    ]


def check_camera(
    rig: VisionRig, tracker: LiveTracker, image: Any, arrivals: Sequence[float]
) -> list[Finding]:
    """Rate, calibration, markers, mounting and ball. ``arrivals`` are those of new stamps."""
    if image is None:
        problem = (
            "no images; start the camera's driver in the namespace camera, or give --image-topic"
        )
        return [_finding("camera", problem, "")]
    rate = (len(arrivals) - 1) / (arrivals[-1] - arrivals[0]) if len(arrivals) > 1 else 0.0
    slow = (
        f"{rate:.0f} Hz of new stamps; set the camera to {rig.control.rate_hz:g} Hz or more, "
        "shorten its exposure, or restart a frozen driver"
    )
    findings = [
        _finding(
            "camera", slow if rate < 0.9 * MIN_RATE * rig.control.rate_hz else "", f"{rate:.0f} Hz"
        )
    ]
    detection = tracker.look(image)
    findings.append(_finding("calibration", tracker.stream_problem, "fits the image"))
    return findings if tracker.stream_problem else findings + _check_view(rig, detection)


def _check_view(rig: VisionRig, detection: Detection) -> list[Finding]:
    rotation = detection.plate_rotation
    if rotation is None:
        return [_finding("markers", detection.problem, "")]
    missing = sorted({0, 1, 2, 3} - set(detection.markers))
    covered = (
        f"cannot read {missing}; uncover them, or move the ball to the centre" if missing else ""
    )
    # The camera's y points down the image, so this is the camera's turn about the plate's z.
    seen_deg = math.degrees(math.atan2(rotation[1, 0], rotation[0, 0]))
    turned = abs((seen_deg - rig.camera.yaw_deg + 180) % 360 - 180) > MAX_TURN_DEG
    mounting = (
        f"the camera is turned {seen_deg:.0f}° from the plate. Make sure that plate.yaw_deg is the "
        f"turn from tool0's x axis to the plate's, then set camera.yaw_deg: {seen_deg:.0f}"
    )
    x_mm, y_mm = np.round(1000 * detection.position)
    return [
        _finding("markers", covered, "all four are read"),
        _finding("mounting", mounting if turned else "", "as in the rig file"),
        _finding("ball", detection.problem, f"at x {x_mm:.0f} mm, y {y_mm:.0f} mm"),
    ]
