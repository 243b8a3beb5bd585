"""``marker_node``: the plate, the ball and the reference for RViz, in the plate's frame."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.qos import QoSProfile
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ballplate_control.arrays import Array
from ballplate_control.graphs.graph import plate_frame
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.tick_node import TickNode, tick_of

MARKERS = m.Topic("markers", MarkerArray, QoSProfile(depth=1))
_WHITE, _BLUE = (0.9, 0.9, 0.9), (0.0, 0.45, 0.7)


class MarkerNode(TickNode):
    """It draws only while someone subscribes."""

    def __init__(self) -> None:
        super().__init__("marker_node")
        self._output = self.publisher(MARKERS)
        self._start = self.every(0.5, self._start_if_watched)

    def _start_if_watched(self) -> None:
        # Each subscriber slows the tick's topics, so it joins them only when it is needed.
        if self._output.get_subscription_count():
            self._start.cancel()
            self.listen([m.BALL_STATE, m.REFERENCE], self._answer)

    def _answer(self, header: Header, inputs: Inputs) -> None:
        if not self._output.get_subscription_count():
            return
        tick, plate, radius = tick_of(inputs), self.rig.plate, self.rig.ball.radius_m
        slab, path = (plate.size_m, plate.size_m, plate.thickness_m), tick.reference.position[0]
        markers = [
            _marker("plate", Marker.CUBE_LIST, slab, _WHITE, np.zeros((1, 2)), -slab[2] / 2),
            _marker(
                "ball",
                Marker.SPHERE_LIST,
                (2 * radius,) * 3,
                self.rig.tracker.rgb,
                tick.position,
                radius,
            ),
            _marker("target", Marker.SPHERE_LIST, (0.01,) * 3, _BLUE, path[:1], 0.002),
            _marker("preview", Marker.LINE_STRIP, (0.003, 0.0, 0.0), _BLUE, path, 0.002),
        ]
        for marker in markers:
            marker.header.frame_id = plate_frame(self.get_namespace())
        self._output.publish(MarkerArray(markers=markers))


def _marker(
    name: str, kind: int, size: tuple[float, ...], rgb: tuple[float, ...], points: Array, z: float
) -> Marker:
    seen = bool(np.isfinite(points).all())
    return Marker(
        ns=name,
        type=kind,
        action=Marker.ADD if seen else Marker.DELETE,
        scale=Vector3(x=size[0], y=size[1], z=size[2]),
        color=ColorRGBA(r=rgb[0], g=rgb[1], b=rgb[2], a=1.0),
        points=[Point(x=x, y=y, z=z) for x, y in points.tolist() if seen],
    )


def main() -> None:
    """Run the node."""
    run_node(MarkerNode)
