"""The camera's side of ``estimator_node``: the tracker and its overlay."""

from typing import Any

import cv2

from ballplate_control.arrays import Array
from ballplate_control.episode import RUN_PREFIX
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.timing import SensorTick
from ballplate_control.vision.live_tracker import LiveTracker
from ballplate_control.vision.overlay import draw_overlay
from ballplate_control.vision.vision_settings import COLOUR_KEYS


class CameraInput:
    """Publishes camera/overlay when someone listens."""

    def __init__(self, node: BaseNode, images: m.Topic) -> None:
        # The tracker works on small patches, where more threads only add waiting.
        cv2.setNumThreads(1)
        self._tracker, self._node = (
            LiveTracker(node.rig, node.resolve_topic_name(images.name)),
            node,
        )
        node.live(node.rig.tracker, self._tracker.set_colour, only=COLOUR_KEYS)
        self._unshown: Any = None
        self._overlay = node.publisher(m.OVERLAY)

    @property
    def problem(self) -> str:
        """Why the last image showed no ball."""
        return self._tracker.detection.problem

    def restart(self, epoch: str) -> None:
        """Forget the earlier pictures."""
        self._tracker.reset()
        self._tracker.check_mount(epoch.startswith(RUN_PREFIX))

    def measure(self, tick: SensorTick) -> Array:
        """The ball's position ``(1, 2)`` in the tick's image."""
        if tick.lens and (problem := self._tracker.calibrate(tick.lens)):
            self._node.ignore(m.CAMERA_INFO, problem)
        self._tracker.look(tick.message, tick.tilt)
        if self._tracker.stream_problem and self._tracker.calibrated:
            self._node.ignore(m.IMAGE, self._tracker.stream_problem)
        self._unshown = tick.message.header
        return self._tracker.detection.position[None]

    def show(self) -> None:
        """Publish the last image's overlay. Call it after the tick, which must not wait for it."""
        header, self._unshown = self._unshown, None
        if header and self._tracker.image is not None and self._overlay.get_subscription_count():
            picture = draw_overlay(self._tracker.image, self._tracker.detection, self._node.rig)
            self._overlay.publish(m.image_message(header, picture))
