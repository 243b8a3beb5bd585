"""Getting camera frames across DDS whole."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.messages import NEWEST, Topic

PROFILE = Path(__file__).parents[2] / "fastdds.xml"


def allow_large_messages() -> None:
    """Call it before ROS starts, in a node that publishes images. A user's own profile stays."""
    from importlib.metadata import version

    # Kilted, whose rclpy is version 9, has renamed the variable, and warns of the old name.
    old, new = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
    if old not in os.environ and new not in os.environ:
        os.environ[new if int(version("rclpy").partition(".")[0]) >= 9 else old] = str(PROFILE)


class FrameSubscription:
    """The newest frame from any publisher.

    Best effort hears every publisher, but loses each frame that has lost a fragment: most of them,
    with default buffers. So it waits for a publisher, and is as reliable as the publishers are.
    """

    def __init__(self, node: BaseNode, topic: Topic, callback: Callable[[Any], None]) -> None:
        self._node, self._topic, self._callback = node, topic, callback
        self._name = node.resolve_topic_name(topic.name)
        self._subscription: Subscription | None = None
        node.every(0.25, self._match)

    def _match(self) -> None:
        node, current = self._node, self._subscription
        publishers = node.get_publishers_info_by_topic(self._name)
        offered = {each.qos_profile.reliability for each in publishers}
        qos = QoSProfile(depth=1) if offered == {ReliabilityPolicy.RELIABLE} else NEWEST
        if offered and not (current and current.qos_profile.reliability == qos.reliability):
            if current:
                node.destroy_subscription(current)
            self._subscription = node.subscribe(self._topic, self._callback, qos)
