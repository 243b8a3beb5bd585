"""``recorder_node``: records a run on the rig, or on its twin, to a bag."""

import os
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor

from ballplate_control.nodes.common.base import OK, BaseNode, Health
from ballplate_control.nodes.common.running import run_node
from ballplate_control.paths import user_path
from ballplate_eval.nodes.rig_recording import RigRecording
from ballplate_eval.runtime.files import dated_name

SLEEP_S = 0.05


class RecorderNode(BaseNode):
    """Makes a new bag each time that it starts."""

    def __init__(self) -> None:
        super().__init__("recorder_node")
        folder = Path(self.option("bags", "results", "The folder in which the bag is made."))
        self._path = user_path(folder) / f"rig-{dated_name()}"
        self._recording = RigRecording(self, self.rig)

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Record until asked to stop."""
        self._recording.open(self._path)
        try:
            while not self.stopping:
                self.sleep(executor, SLEEP_S)
        finally:
            self._recording.close()

    def health(self) -> Health:
        """Says where the bag is."""
        return OK, f"recording to {self._path}"


def main() -> None:
    """Run the node."""
    os.nice(10)  # its queues can wait; a tick cannot
    run_node(RecorderNode)
