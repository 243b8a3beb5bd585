"""A rig's timing: the camera makes each tick, and an operator says what runs."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from geometry_msgs.msg import PointStamped
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState

from ballplate_control.arrays import Array
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.estimation.pacing import Pacer
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import ERROR, WARN, BaseNode, Health
from ballplate_control.nodes.common.frames import FrameSubscription
from ballplate_control.nodes.common.synchronizer import (
    Inputs,
    Synchronizer,
    deserialized,
    is_silent,
)
from ballplate_control.nodes.common.timing import Paths, SensorTick, Timing
from ballplate_control.references.live import LiveReference
from ballplate_control.tick import Preview

MAX_REPEATS = 10


class RealTime(Timing):
    """One lane. ``plate/state`` has stamps of its own, and a tick takes the latest."""

    def __init__(self, node: BaseNode) -> None:
        super().__init__(node)
        self._plate = b""
        self._sensor: _PacedSensor | None = None

    @property
    def seeds(self) -> range:
        """One."""
        return range(1)

    def selected(self, configured: str) -> str:
        """The one that the node was started for."""
        return configured

    def listen_to_sensor(
        self, sources: Sequence[m.Topic], answer: Callable[[SensorTick], None]
    ) -> None:
        """The pacer picks the measurements that start a tick."""
        self._sensor = _PacedSensor(self._node, sources, answer)

    def paths(self) -> Paths:
        """Live parameters and clicks in RViz set them."""
        return _LivePaths(self._node)

    def failure_handler(self) -> Callable[[ControllerError], None]:
        """The node ends, and so the arm levels the plate."""

        def end(error: ControllerError) -> None:
            raise error

        return end

    def health(self) -> Health:
        """Also says what is wrong with the sensor's stream."""
        return (self._sensor and self._sensor.problem()) or super().health()

    def _gather(
        self,
        topics: Sequence[m.Topic],
        answer: Callable[[Inputs], None],
        takes_part: Callable[[str], bool],
    ) -> None:
        def deliver(gathered: dict[m.Topic, bytes]) -> None:
            if m.PLATE_STATE in topics:
                if is_silent(self._heard[m.PLATE_STATE]):
                    return
                gathered[m.PLATE_STATE] = self._plate
            answer(deserialized(gathered))

        if m.PLATE_STATE in topics:
            self._node.subscribe(m.PLATE_STATE, self._on_plate, raw=True, polled=True)
        stamped = [topic for topic in topics if topic is not m.PLATE_STATE]
        Synchronizer(self._node, stamped, deliver, self._heard)

    def _on_plate(self, serialized: bytes, info: m.Info) -> None:
        self._heard[m.PLATE_STATE], self._plate = m.arrival(info), serialized


class _PacedSensor:
    """Stamps each tick with the node's own clock, and makes one up when a frame is late."""

    def __init__(
        self, node: BaseNode, sources: Sequence[m.Topic], answer: Callable[[SensorTick], None]
    ) -> None:
        self._node, self._sources, self._answer = node, sources, answer
        self._pacer, self._arrived = Pacer(node.rig.control.dt), -math.inf
        self._plate, self._lens = JointState(), None
        node.subscribe(m.PLATE_STATE, self._on_plate, QoSProfile(depth=1), polled=True)
        node.subscribe(m.CAMERA_INFO, lambda lens: setattr(self, "_lens", lens), m.NEWEST)
        for topic in sources:
            FrameSubscription(node, topic, self._on_frame)
        self._timer = node.every(1.0, self._on_deadline)
        self._timer.cancel()

    def problem(self) -> Health | None:
        if is_silent(self._arrived):
            return WARN, f"waiting for {' or '.join(topic.name for topic in self._sources)}"
        if self._pacer.repeats > MAX_REPEATS:
            return ERROR, "camera fault: its stamps keep repeating; restart its driver"
        return None

    def _on_plate(self, plate: JointState, _: m.Info) -> None:
        self._plate = plate

    def _on_frame(self, frame: Any) -> None:
        self._arrived = time.monotonic()
        elapsed_s = self._pacer.offer(self._arrived, m.stamp_ns(frame.header) * 1e-9)
        if elapsed_s is not None:
            self._tick(elapsed_s, frame)

    def _on_deadline(self) -> None:
        self._tick(self._pacer.coast(time.monotonic()), None)

    def _tick(self, elapsed_s: float, frame: Any) -> None:
        if now_ns := self._node.now_ns():  # zero until a simulated clock has started
            self._node.polled.drain()
            header = m.make_header(now_ns, self._plate.header.frame_id)
            tilt = m.by_name(self._plate, m.TILT) if self._plate.position else None
            self._answer(SensorTick(header, elapsed_s, frame, self._lens, tilt))
        wait_s = max(self._pacer.deadline - time.monotonic(), 0.005)
        self._timer.timer_period_ns = round(1e9 * wait_s)
        self._timer.reset()


class _LivePaths:
    def __init__(self, node: BaseNode) -> None:
        self._node, self._live, self._start_ns = node, LiveReference(node.rig.plate), -1
        node.live(node.rig.reference, self._live.change)
        node.subscribe(m.CLICKED_POINT, self._on_click)

    def restart(self) -> None:
        self._start_ns = -1

    def preview(self, stamp_ns: int, ball: Array) -> Preview:
        if not 0 <= self._start_ns <= stamp_ns:
            self._start_ns = stamp_ns
            self._live.restart(ball[0])
        return self._live.preview((stamp_ns - self._start_ns) * 1e-9)

    def _on_click(self, click: PointStamped) -> None:
        if click.header.frame_id != m.PLATE_FRAME:
            problem = f"it is in frame {click.header.frame_id!r}; set RViz's fixed frame to 'plate'"
        else:
            target = Parameter("target", value=[click.point.x, click.point.y])
            problem = self._node.set_parameters_atomically(
                [Parameter("shape", value="hold"), target]
            ).reason
        if problem:
            self._node.get_logger().warning(f"ignored the clicked point: {problem}")
