"""``estimator_node``: positions or images to ball/state. It makes the tick."""

import numpy as np
from sensor_msgs.msg import JointState

from ballplate_control.arrays import Array
from ballplate_control.errors import unknown
from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, WARN, Health
from ballplate_control.nodes.common.frames import allow_large_messages
from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.common.tick_node import TickNode
from ballplate_control.nodes.common.timing import SensorTick

#: What each value of the parameter ``sensing`` listens to.
SOURCES = {
    "auto": (m.IMAGE, m.BALL_MEASURED),
    "camera": (m.IMAGE,),
    "compressed": (m.COMPRESSED_IMAGE,),
    "position": (m.BALL_MEASURED,),
}


class EstimatorNode(TickNode):
    """The tracker, if there is a camera, and the Kalman filter."""

    def __init__(self) -> None:
        super().__init__("estimator_node")
        sensing = self.option("sensing", "auto", f"Its input: {', '.join(SOURCES)}.")
        if sensing not in SOURCES:
            raise unknown("sensing", sensing, SOURCES)
        self._camera, self._lost = None, True
        if sensing in ("camera", "compressed"):
            self.rig.require_markers_on_plate()
        if sensing != "position":
            from ballplate_control.nodes.common.camera_input import CameraInput

            self._camera = CameraInput(self, SOURCES[sensing][0])
        self._output = self.publisher(m.BALL_STATE)
        self.timing.listen_to_sensor(SOURCES[sensing], self._answer)

    def restart(self) -> None:
        """Forget the ball."""
        self._kalman = KalmanFilter(self.rig.kalman, self.timing.lanes)
        self._velocity: Array = np.zeros((self.timing.lanes, 2))
        if self._camera:
            self._camera.restart(self.epoch or "")

    def health(self) -> Health:
        """Says why the ball is not seen, if it is not."""
        level, text = super().health()
        if level != OK:
            return level, text
        if self._lost:
            problem = self._camera and self._camera.problem
            return WARN, f"ball lost: {problem or 'no measurement came in time'}"
        return OK, "tracking the ball"

    def _answer(self, tick: SensorTick) -> None:
        self.enter_epoch(tick.header.frame_id)
        names = self.timing.names(m.BALL)
        measured = self.timing.corrected(tick, self._measure(tick, names), self._velocity)
        position, velocity = self._kalman.step(measured, tick.elapsed_s)
        self._velocity = velocity
        self._lost = bool(np.isnan(position).any())
        self._output.publish(
            m.joint_state(tick.header, names, position=position, velocity=velocity, effort=measured)
        )
        if self._camera:
            self._camera.show()

    def _measure(self, tick: SensorTick, names: list[str]) -> Array:
        if isinstance(tick.message, JointState):
            return m.pairs(m.by_name(tick.message, names))
        if tick.message and self._camera:
            return self._camera.measure(tick)
        return np.full((1, 2), np.nan)


def main() -> None:
    """Run the node."""
    allow_large_messages()
    run_node(EstimatorNode)
