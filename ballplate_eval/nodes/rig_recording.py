"""Writing a rig's topics to bags."""

import time
from functools import partial
from pathlib import Path

from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.driver_topics import trajectory_topic
from ballplate_control.rig import Rig
from ballplate_eval.bags.journal import JournaledBag

TOPICS = (
    *(m.BALL_STATE, m.BALL_TRUTH, m.PLATE_STATE, m.REFERENCE),
    *(m.TILT_PID, m.TILT_COMMAND, m.PID_GAINS, m.RUNNING, m.DIAGNOSTICS),
)
SYNC_S = 1.0


class RigRecording:
    """While a bag is open, it gets all that the node's ``polled.drain()`` finds."""

    def __init__(self, node: BaseNode, rig: Rig) -> None:
        self._node, self._notes = node, {"config": rig.model_dump_json()}
        self._bag: JournaledBag | None = None
        topics = (*TOPICS, trajectory_topic(rig.driver))
        self._types = {topic.name: topic.type_name for topic in topics}
        for topic in topics:
            # A best-effort subscriber also hears a user's node that publishes that way.
            qos = m.DEEP_LATCHED if topic in (m.PID_GAINS, m.RUNNING) else m.DEEP_BEST_EFFORT
            node.subscribe(topic, partial(self._on_message, topic), qos, raw=True, polled=True)
        node.every(SYNC_S, lambda: self._bag.sync() if self._bag else None)

    def open(self, path: Path) -> None:
        """Begin a new bag."""
        self._bag = JournaledBag(path, self._types, self._notes)

    def write(self, topic: m.Topic, serialized: bytes, time_ns: int = 0) -> None:
        """Add a message, sent at this time or else now."""
        if self._bag:
            self._bag.write(topic.name, time_ns or time.time_ns(), serialized)

    def close(self) -> None:
        """Finish the bag."""
        self._node.polled.drain()
        if self._bag:
            self._bag.close()
        self._bag = None

    def _on_message(self, topic: m.Topic, serialized: bytes, info: m.Info) -> None:
        self.write(topic, serialized, info["source_timestamp"])
