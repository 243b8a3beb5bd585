"""A benchmark's timing: the simulator makes each tick, and announced episodes say what runs."""

from collections.abc import Callable, Sequence

import numpy as np
from std_msgs.msg import String

from ballplate_control.arrays import Array
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.episode import Episode, Labels
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.synchronizer import (
    Inputs,
    Synchronizer,
    deserialized,
)
from ballplate_control.nodes.common.timing import Paths, SensorTick, Timing
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import References
from ballplate_control.tick import Preview


class LockStep(Timing):
    """A tick waits for all its inputs and for its episode, however long they take."""

    live = False
    #: Set before the first tick is answered.
    episode: Episode

    def __init__(self, node: BaseNode) -> None:
        super().__init__(node)
        self._stamps = range(0)
        self._inputs: Synchronizer | None = None
        node.subscribe(m.EPISODE, self._on_episode)

    def names(self, axes: tuple[str, str]) -> list[str]:
        """The episode's."""
        return self.episode.names(axes)

    def selected(self, configured: str) -> str:
        """The episode's."""
        return self.episode.controller

    def listen_to_sensor(
        self, sources: Sequence[m.Topic], answer: Callable[[SensorTick], None]
    ) -> None:
        """Each measurement is a tick."""
        # An image's frame_id names the camera, so the epoch comes from the plate.
        topics = [m.PLATE_STATE, m.CAMERA_INFO, m.IMAGE] if m.IMAGE in sources else sources

        def on_tick(inputs: Inputs) -> None:
            header, dt = inputs[topics[0]].header, self._node.rig.control.dt
            answer(SensorTick(header, dt, inputs[topics[-1]], inputs.get(m.CAMERA_INFO)))

        self.listen(topics, on_tick)

    def paths(self) -> Paths:
        """The seeds fix them."""
        return _SeededPaths(self._node, self)

    def failure_handler(self) -> Callable[[ControllerError], None]:
        """Only that controller's cells end."""
        publisher = self._node.publisher(m.EPISODE_ERROR)
        return lambda error: publisher.publish(String(data=error.to_json()))

    def _gather(
        self,
        topics: Sequence[m.Topic],
        answer: Callable[[Inputs], None],
        takes_part: Callable[[str], bool],
    ) -> None:
        def deliver(gathered: dict[m.Topic, bytes]) -> None:
            if takes_part(self.episode.controller):
                answer({topic: deserialized(topic, raw) for topic, raw in gathered.items()})

        self._inputs = Synchronizer(
            self._node, topics, deliver, self._heard, due=lambda stamp: stamp in self._stamps
        )

    def _on_episode(self, message: String) -> None:
        self.episode = episode = Episode.model_validate_json(message.data)
        self._stamps = range(episode.start_ns, episode.start_ns + episode.ticks * episode.tick_ns)
        if self._inputs:
            self._inputs.retry()


class _SeededPaths:
    def __init__(self, node: BaseNode, timing: LockStep) -> None:
        self.labels: Labels = {}
        self._rig, self._timing = node.rig, timing

    def restart(self) -> None:
        shape = find_shape(self._timing.episode.reference, self._rig.plate)
        self._references = References(shape, self._timing.episode.seeds)

    def preview(self, stamp_ns: int, ball: Array) -> Preview:
        time_s = self._timing.episode.tick_at(stamp_ns) * self._rig.control.dt
        return self._references.preview(np.full(len(ball), time_s))
