"""Listening for ``ballplate check``. This node publishes nothing that could move the arm."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from ballplate_control.arm.driver_state import DriverState
from ballplate_control.arm.preflight import check_arm, check_camera
from ballplate_control.errors import UserError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.driver_topics import follow_driver, is_heard
from ballplate_control.nodes.common.frames import FrameSubscription
from ballplate_control.vision.live_tracker import LiveTracker

#: The longest wait for every topic's first message. DDS repeats a lost announcement after 3 s.
DISCOVERY_S = 5.0


class PreflightNode(BaseNode):
    """Prints its findings, and ends."""

    def __init__(self, seconds: float, compressed: bool) -> None:
        super().__init__("preflight_node")
        self.rig.require_markers_on_plate()
        self._seconds = seconds
        images, self._driver = (
            m.COMPRESSED_IMAGE if compressed else m.IMAGE,
            DriverState(self.rig.driver),
        )
        self._tracker = LiveTracker(self.rig, self.resolve_topic_name(images.name))
        self._image: Any = None
        self._arrivals: list[float] = []
        follow_driver(self, self._driver)
        self.subscribe(m.CAMERA_INFO, self._tracker.calibrate, m.NEWEST)
        FrameSubscription(self, images, self._on_image)

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Listen, then judge."""
        self._listen(executor, DISCOVERY_S, until=self._heard_all)
        self._listen(executor, self._seconds, until=lambda: False)
        self._driver.subscribed = is_heard(self, self.rig.driver)
        findings = check_arm(self.rig, self._driver, time.monotonic())
        # The first frames come while the subscription is still being matched.
        arrivals = self._arrivals[len(self._arrivals) // 3 :]
        findings += check_camera(self.rig, self._tracker, self._image, arrivals)
        for finding in findings:
            print(
                f"{'ok' if finding.passed else 'FAIL':<5}{finding.name:<12}{finding.text}",
                flush=True,
            )
        if failed := [finding.name for finding in findings if not finding.passed]:
            raise UserError(f"the rig is not ready: {', '.join(failed)}")

    def _heard_all(self) -> bool:
        driver = self._driver
        heard = driver.program_running is not None and driver.speed_percent is not None
        heard = heard and driver.joints_time > 0 and is_heard(self, self.rig.driver)
        return heard and self._tracker.calibrated and bool(self._arrivals)

    def _listen(
        self, executor: SingleThreadedExecutor, seconds: float, until: Callable[[], bool]
    ) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not (self.stopping or until()):
            executor.spin_once(timeout_sec=0.1)
            self.polled.drain()

    def _report(self) -> None:
        """It is no part of the running graph, so it reports no health."""

    def _on_image(self, image: Any) -> None:
        if self._image is None or image.header.stamp != self._image.header.stamp:
            self._arrivals.append(time.monotonic())
        self._image = image
