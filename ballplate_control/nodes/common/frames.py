"""Getting camera frames across DDS whole."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.messages import NEWEST, Topic

PROFILE = Path(__file__).parents[2] / "fastdds.xml"
#: Jazzy reads the first, and later releases the second.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def allow_large_messages() -> None:
    """Call it before ROS starts, in a node that publishes images. A user's own profile stays."""
    if not any(name in os.environ for name in PROFILE_VARIABLES):
        os.environ.update(dict.fromkeys(PROFILE_VARIABLES, str(PROFILE)))


class FrameSubscription:
    """The newest frame from any publisher.

    Best effort hears every publisher, but loses each frame that has lost a fragment: most of them,
    with default buffers. So it is as reliable as the publishers are.
    """

    def __init__(self, node: BaseNode, topic: Topic, callback: Callable[[Any], None]) -> None:
        self._node, self._topic, self._callback = node, topic, callback
        self._subscription = node.subscribe(topic, callback, NEWEST)
        node.every(0.25, self._match)

    def _match(self) -> None:
        node = self._node
        publishers = node.get_publishers_info_by_topic(self._subscription.topic_name)
        offered = {each.qos_profile.reliability for each in publishers}
        qos = QoSProfile(depth=1) if offered == {ReliabilityPolicy.RELIABLE} else NEWEST
        if qos.reliability != self._subscription.qos_profile.reliability:
            node.destroy_subscription(self._subscription)
            self._subscription = node.subscribe(self._topic, self._callback, qos)
