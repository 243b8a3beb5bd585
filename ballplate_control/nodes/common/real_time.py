"""A rig's timing: the camera makes each tick, and an operator says what runs."""

from collections.abc import Callable, Sequence
from typing import Any

from std_msgs.msg import Header

from ballplate_control.arrays import Array
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.episode import Labels
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.announcer import Announcer
from ballplate_control.nodes.common.base import BaseNode, Health
from ballplate_control.nodes.common.checks import checked
from ballplate_control.nodes.common.live_paths import LivePaths
from ballplate_control.nodes.common.paced_sensor import PacedSensor
from ballplate_control.nodes.common.synchronizer import (
    Inputs,
    Synchronizer,
    deserialized,
    is_silent,
)
from ballplate_control.nodes.common.timing import Paths, SensorTick, Timing


class RealTime(Timing):
    """One lane. ``plate/state`` has stamps of its own, and a tick takes the latest."""

    live = True

    def __init__(self, node: BaseNode) -> None:
        super().__init__(node)
        self._plate = None
        self._sensor: PacedSensor | None = None

    def names(self, axes: tuple[str, str]) -> list[str]:
        """There is one lane."""
        return list(axes)

    def selected(self, configured: str) -> str:
        """The one that the node was started for."""
        return configured

    def listen_to_sensor(
        self, sources: Sequence[m.Topic], answer: Callable[[SensorTick], None]
    ) -> None:
        """The pacer picks the measurements that start a tick."""
        self._sensor = PacedSensor(self._node, sources, answer)

    def corrected(self, tick: SensorTick, measured: Array, velocity: Array) -> Array:
        """Checked, and brought to an even age."""
        return self._sensor.corrected(tick, measured, velocity) if self._sensor else measured

    def paths(self) -> Paths:
        """Live parameters and clicks in RViz set them."""
        return LivePaths(self._node)

    def announcer(self) -> Callable[[Header, Labels], None]:
        """It publishes each change."""
        return Announcer(self._node)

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
        def deliver(gathered: Inputs) -> None:
            if m.PLATE_STATE in topics:
                if is_silent(self._heard[m.PLATE_STATE]):
                    return
                gathered[m.PLATE_STATE] = self._plate
            answer(gathered)

        if m.PLATE_STATE in topics:
            self._node.subscribe(m.PLATE_STATE, self._on_plate, m.FEW, raw=True, polled=True)
        stamped = [topic for topic in topics if topic is not m.PLATE_STATE]
        Synchronizer(self._node, stamped, deliver, self._heard, read=self._read)

    def _read(self, topic: m.Topic, serialized: bytes) -> Any:
        return checked(topic, deserialized(topic, serialized), self._node.rig.plate.size_m)

    def _on_plate(self, serialized: bytes, info: m.Info) -> None:
        self._plate = self._read(m.PLATE_STATE, serialized)
        self._heard[m.PLATE_STATE] = m.arrival(info)
