"""The camera's side of ``estimator_node``: its lens, the tracker and the overlay."""

from typing import Any

import cv2

from ballplate_control.arrays import Array
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import BaseNode
from ballplate_control.vision.overlay import draw_overlay
from ballplate_control.vision.tracker import Sighting
from ballplate_control.watcher import Watcher


class CameraInput:
    """Subscribes to camera/camera_info, and publishes camera/overlay when someone listens."""

    def __init__(self, node: BaseNode) -> None:
        # The tracker works on small patches, where more threads only add waiting.
        cv2.setNumThreads(1)
        self.watcher, self._rig = Watcher(node.rig), node.rig
        self._sighting = Sighting(problem="not seen")
        self._unshown: Any = None
        self._overlay = node.publisher(m.OVERLAY)
        node.subscribe(m.CAMERA_INFO, self.watcher.calibrate, m.NEWEST)

    @property
    def problem(self) -> str:
        """Why the last image showed no ball."""
        return self._sighting.problem

    def measure(self, image: Any, tilt: Array | None) -> Array:
        """The ball's position ``(1, 2)`` in an image message."""
        self._sighting, self._unshown = self.watcher.look(image, tilt), image.header
        return self._sighting.position[None]

    def show(self) -> None:
        """Publish the last image's overlay. Call it after the tick, which must not wait for it."""
        header, self._unshown = self._unshown, None
        if header and self.watcher.image is not None and self._overlay.get_subscription_count():
            picture = draw_overlay(self.watcher.image, self._sighting, self._rig)
            self._overlay.publish(m.image_message(header, picture))
