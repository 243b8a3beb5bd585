"""A rig's reference, which live parameters and clicks in RViz set."""

from geometry_msgs.msg import PointStamped
from rclpy.parameter import Parameter

from ballplate_control.arrays import Array
from ballplate_control.episode import Labels
from ballplate_control.errors import Malformed
from ballplate_control.graphs.graph import plate_frame
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.references.live import EpisodeRequest, LiveReference
from ballplate_control.tick import Preview


class LivePaths:
    """One lane."""

    def __init__(self, node: BaseNode) -> None:
        self._node, self._live, self._start_ns = node, LiveReference(node.rig), -1
        node.live(node.rig.reference, self._live.change)
        node.live(EpisodeRequest(), self._live.run_episode)
        node.subscribe(m.CLICKED_POINT, self._on_click)

    @property
    def labels(self) -> Labels:
        """The path, in words."""
        return {"path": self._live.label}

    def restart(self) -> None:
        """The next tick leads from the ball to the path."""
        self._start_ns = -1

    def preview(self, stamp_ns: int, ball: Array) -> Preview:
        """The reference from this tick on."""
        if not 0 <= self._start_ns <= stamp_ns:
            self._start_ns = stamp_ns
            self._live.restart(ball[0])
        return self._live.preview((stamp_ns - self._start_ns) * 1e-9)

    def _on_click(self, click: PointStamped) -> None:
        # RViz sends every click to /clicked_point by default, so only the frame tells rigs apart.
        own, frame = plate_frame(self._node.get_namespace()), click.header.frame_id
        if frame not in (own, plate_frame("/")):
            raise Malformed(f"it is in frame {frame!r}; set RViz's fixed frame to {own!r}")
        target = Parameter("target", value=[click.point.x, click.point.y])
        changes = [Parameter("shape", value="hold"), target]
        if problem := self._node.set_parameters_atomically(changes).reason:
            raise Malformed(problem)
