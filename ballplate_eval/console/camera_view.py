"""The camera as the console sees it. Its own tracker spares the loop's any more work."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ballplate_control.arm.preflight import Finding, check_camera
from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.calibration import measure_colour
from ballplate_control.vision.live_tracker import LiveTracker
from ballplate_control.vision.overlay import draw_overlay

WIDTH = 640


class CameraView:
    """Its methods take milliseconds. Call them from one thread, which is not the server's."""

    def __init__(self, rig: Rig, topic: str) -> None:
        cv2.setNumThreads(1)
        self._rig, self._tracker = rig, LiveTracker(rig, topic)

    def look(self, image: Any, lens: Any, arrivals: Sequence[float]) -> tuple[bytes, list[Finding]]:
        """A JPEG with the overlay, which is empty without a picture, and the camera's checks."""
        tracker = self._tracker
        if lens:
            tracker.calibrate(lens)
        findings = check_camera(self._rig, tracker, image, arrivals)
        if image is None or tracker.image is None:
            return b"", findings
        picture = draw_overlay(tracker.image, tracker.detection, self._rig)
        scale = WIDTH / picture.shape[1]
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
        return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes(), findings

    def colour_at(self, across: float, down: float) -> dict[str, float]:
        """The ``tracker`` settings for the ball at these fractions of the last picture."""
        image, camera = self._tracker.image, self._tracker.camera
        if image is None or camera is None:
            raise UserError("there is no calibrated picture to click in")
        pixel = np.array([across * camera.width, down * camera.height]) - 0.5
        return measure_colour(self._rig, camera, image, pixel)[0]

    def set_colour(self, settings: dict[str, float]) -> None:
        """Look for this colour from now on."""
        self._tracker.set_colour(self._rig.tracker.changed(settings))
