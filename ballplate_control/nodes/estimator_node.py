"""``estimator_node``: positions or images to ball/state. It makes the tick."""

import time
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from ballplate_control.arrays import Array
from ballplate_control.errors import unknown
from ballplate_control.kalman import KalmanFilter
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import ERROR, OK, WARN, Health, run_node
from ballplate_control.nodes.frames import FrameSubscription, allow_large_messages
from ballplate_control.nodes.tick_node import SILENCE_S, Inputs, TickNode
from ballplate_control.pacer import Pacer
from ballplate_control.safety import RUN_PREFIX

#: What each value of the parameter ``sensing`` listens to.
SOURCES = {
    "auto": (m.IMAGE, m.BALL_MEASURED),
    "camera": (m.IMAGE,),
    "compressed": (m.COMPRESSED_IMAGE,),
    "position": (m.BALL_MEASURED,),
}
MAX_REPEATS = 10


class EstimatorNode(TickNode):
    """In lock step each measurement is a tick. In real time the pacer decides."""

    def __init__(self) -> None:
        super().__init__("estimator_node")
        sensing = self.option("sensing", "auto", f"Its input: {', '.join(SOURCES)}.")
        if sensing not in SOURCES:
            raise unknown("sensing", sensing, SOURCES)
        self._sources, self._camera = SOURCES[sensing], None
        if sensing != "position":
            from ballplate_control.nodes.camera_input import CameraInput

            self._camera = CameraInput(self)
        self._output = self.publisher(m.BALL_STATE)
        self.restart()
        if self.lock_step:
            # An image's frame_id names the camera, so the epoch comes from the plate.
            self.listen([m.PLATE_STATE, m.IMAGE] if self._camera else [m.BALL_MEASURED])
        else:
            self._listen_in_real_time()

    def restart(self) -> None:
        """Forget the ball."""
        self._kalman = KalmanFilter(self.rig.kalman, len(self.seeds))
        if self._camera and self.lock_step:
            self._camera.watcher.reset()

    def answer(self, header: Header, inputs: Inputs) -> None:
        """One tick in lock step. A probe may come before the camera's lens is known."""
        if not self._camera or self._camera.watcher.calibrated:
            self._publish(header, self._measure(inputs[self._sources[0]]), self.rig.control.dt)

    def health(self) -> Health:
        """Says why the ball is not seen, if it is not."""
        if self.lock_step:
            return super().health()
        if time.monotonic() - self._arrived > SILENCE_S:
            return WARN, f"waiting for {' or '.join(topic.name for topic in self._sources)}"
        if self._pacer.repeats > MAX_REPEATS:
            return ERROR, "camera fault: its stamps keep repeating; restart its driver"
        if self._lost:
            problem = self._camera and self._camera.problem
            return WARN, f"ball lost: {problem or 'no measurement came in time'}"
        return OK, "tracking the ball"

    def _listen_in_real_time(self) -> None:
        self._pacer, self._arrived, self._lost = Pacer(self.rig.control.dt), -np.inf, True
        self._plate = JointState()
        self.subscribe(m.PLATE_STATE, self._on_plate, QoSProfile(depth=1), polled=True)
        for topic in self._sources:
            FrameSubscription(self, topic, self._on_frame)
        self._timer = self.every(1.0, self._on_deadline)
        self._timer.cancel()

    def _on_plate(self, plate: JointState, _: m.Info) -> None:
        if plate.header.frame_id != self._plate.header.frame_id:
            self.restart()
            if self._camera:
                self._camera.watcher.check_mount(plate.header.frame_id.startswith(RUN_PREFIX))
        self._plate = plate

    def _on_frame(self, frame: Any) -> None:
        self._arrived, now_ns = time.monotonic(), self.now_ns()
        elapsed = self._pacer.offer(self._arrived, m.stamp_ns(frame.header) * 1e-9)
        if elapsed is not None:
            self.polled.drain()
            tilt = m.by_name(self._plate, m.TILT) if self._plate.position else None
            self._tick(now_ns, self._measure(frame, tilt), elapsed)

    def _on_deadline(self) -> None:
        self.polled.drain()
        self._tick(self.now_ns(), np.full((1, 2), np.nan), self._pacer.coast(time.monotonic()))

    def _tick(self, now_ns: int, measured: Array, elapsed_s: float) -> None:
        if now_ns:  # zero until a simulated clock has started
            self._publish(m.make_header(now_ns, self._plate.header.frame_id), measured, elapsed_s)
        self._timer.timer_period_ns = round(
            1e9 * max(self._pacer.deadline - time.monotonic(), 0.005)
        )
        self._timer.reset()

    def _measure(self, message: Any, tilt: Array | None = None) -> Array:
        if self._camera and not isinstance(message, JointState):
            return self._camera.measure(message, tilt)
        return m.pairs(message.position) if self.lock_step else m.by_name(message, m.BALL)[None]

    def _publish(self, header: Header, measured: Array, elapsed_s: float) -> None:
        position, velocity = self._kalman.step(measured, elapsed_s)
        self._lost, names = bool(np.isnan(position).any()), m.lane_names(self.seeds, m.BALL)
        state = m.joint_state(header, names, position=position, velocity=velocity, effort=measured)
        self._output.publish(state)
        if self._camera:
            self._camera.show()


def main() -> None:
    """Run the node."""
    allow_large_messages()
    run_node(EstimatorNode)
