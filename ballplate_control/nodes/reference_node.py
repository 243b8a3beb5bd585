"""``reference_node``: answers each ball/state with the reference and its preview."""

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.parameter import Parameter
from std_msgs.msg import Header

from ballplate_control.live_reference import LiveReference
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import run_node
from ballplate_control.nodes.tick_node import Inputs, TickNode
from ballplate_control.references import Preview, References
from ballplate_control.waypoints import find_shape


class ReferenceNode(TickNode):
    """In a benchmark the seeds fix the paths. On the rig, live parameters and RViz clicks do."""

    def __init__(self) -> None:
        super().__init__("reference_node")
        self._output = self.publisher(m.REFERENCE)
        self._live, self._start_ns = LiveReference(self.rig.plate), -1
        if not self.lock_step:
            self.live(self.rig.reference, self._live.change)
            self.subscribe(m.CLICKED_POINT, self._on_click)
        self.listen([m.BALL_STATE])

    def restart(self) -> None:
        """The next tick is time zero."""
        self._start_ns = -1
        if self.episode:
            shape = find_shape(self.episode.reference, self.rig.plate)
            self._seeded = References([shape], self.seeds)

    def answer(self, header: Header, inputs: Inputs) -> None:
        """Publish the reference at this tick's time."""
        preview = self._preview(m.stamp_ns(header), inputs)
        self._output.publish(m.trajectory(header, m.lane_names(self.seeds, m.BALL), preview))

    def _preview(self, stamp_ns: int, inputs: Inputs) -> Preview:
        if self.episode:
            time_s = self.episode.tick_at(stamp_ns) * self.rig.control.dt
            return self._seeded.preview(np.full(len(self.seeds), time_s))
        if not 0 <= self._start_ns <= stamp_ns:
            self._start_ns = stamp_ns
            self._live.restart(m.pairs(inputs[m.BALL_STATE].position)[0])
        return self._live.preview((stamp_ns - self._start_ns) * 1e-9)

    def _on_click(self, click: PointStamped) -> None:
        if click.header.frame_id != m.PLATE_FRAME:
            problem = f"it is in frame {click.header.frame_id!r}; set RViz's fixed frame to 'plate'"
        else:
            target = Parameter("target", value=[click.point.x, click.point.y])
            problem = self.set_parameters_atomically(
                [Parameter("shape", value="hold"), target]
            ).reason
        if problem:
            self.get_logger().warning(f"ignored the clicked point: {problem}")


def main() -> None:
    """Run the node."""
    run_node(ReferenceNode)
