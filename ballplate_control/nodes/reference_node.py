"""``reference_node``: answers each ball/state with the reference and its preview."""

from std_msgs.msg import Header

from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.tick_node import TickNode


class ReferenceNode(TickNode):
    """In a benchmark the seeds fix the paths. On the rig, live parameters and RViz clicks do."""

    def __init__(self) -> None:
        super().__init__("reference_node")
        self._output, self._paths = self.publisher(m.REFERENCE), self.timing.paths()
        self._announce = self.timing.announcer()
        self.listen([m.BALL_STATE], self._answer)

    def restart(self) -> None:
        """The next tick is time zero."""
        self._paths.restart()

    def _answer(self, header: Header, inputs: Inputs) -> None:
        preview = self._paths.preview(m.stamp_ns(header), m.pairs(inputs[m.BALL_STATE].position))
        self._output.publish(m.trajectory(header, self.timing.names(m.BALL), preview))
        self._announce(header, self._paths.labels)


def main() -> None:
    """Run the node."""
    run_node(ReferenceNode)
