"""``recorder_node``: records a run on the rig, or on its twin, to a bag."""

import os
import time
from functools import partial
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor

from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, BaseNode, Health
from ballplate_control.nodes.common.driver_topics import trajectory_topic
from ballplate_control.nodes.common.running import run_node
from ballplate_eval.bags.journal import JournaledBag
from ballplate_eval.runtime.files import dated_name

TOPICS = (
    *(m.BALL_STATE, m.BALL_TRUTH, m.PLATE_STATE, m.REFERENCE),
    *(m.TILT_PID, m.TILT_COMMAND, m.PID_GAINS, m.DIAGNOSTICS),
)
SYNC_S, SLEEP_S = 1.0, 0.05


class RecorderNode(BaseNode):
    """Makes a new bag each time that it starts."""

    def __init__(self) -> None:
        super().__init__("recorder_node")
        folder = Path(self.option("bags", "results", "The folder in which the bag is made."))
        self._path = folder.expanduser() / f"rig-{dated_name()}"
        self._topics = (*TOPICS, trajectory_topic(self.rig.driver))
        for topic in self._topics:
            # A best-effort subscriber also hears a user's node that publishes that way.
            qos = None if topic.qos is m.LATCHED else m.DEEP_BEST_EFFORT
            self.subscribe(topic, partial(self._on_message, topic), qos, raw=True, polled=True)
        self.every(SYNC_S, lambda: self._bag.sync())

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Record until asked to stop."""
        types = {topic.name: topic.type_name for topic in self._topics}
        self._bag = JournaledBag(self._path, types, {"config": self.rig.model_dump_json()})
        try:
            while not self.stopping:
                self.sleep(executor, SLEEP_S)
        finally:
            self.polled.drain()
            self._bag.close()

    def health(self) -> Health:
        """Says where the bag is."""
        return OK, f"recording to {self._path}"

    def _on_message(self, topic: m.Topic, serialized: bytes, info: m.Info) -> None:
        self._bag.write(topic.name, info["source_timestamp"] or time.time_ns(), serialized)


def main() -> None:
    """Run the node."""
    os.nice(10)  # its queues can wait; a tick cannot
    run_node(RecorderNode)
