"""The part of ``eval_node`` that takes in a batch's messages, and writes them to its cell's bag."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import String

from ballplate_control.arrays import Array
from ballplate_control.controllers.registry import uses_pid
from ballplate_control.episode import Episode
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_eval.bags.storage import BagWriter
from ballplate_eval.benchmark.plan import Plan

#: Where the messages hold each signal.
_FIELDS = {
    m.BALL_TRUTH: {"ball": "position"},
    m.PLATE_STATE: {"tilt": "position"},
    m.BALL_STATE: {"measured": "effort", "estimate": "position", "velocity": "velocity"},
    m.TILT_COMMAND: {"command": "position"},
}


class BatchRecorder:
    """Its subscriptions are polled. Always :meth:`close_bag` at the end."""

    def __init__(self, node: BaseNode, plan: Plan) -> None:
        self._plan = plan
        self._episode: Episode | None = None
        self._bag: BagWriter | None = None
        #: How many of the batch's ticks each topic has delivered.
        self.received: dict[m.Topic, int] = {}
        #: By their names in a trace, each ``(ticks, lanes, 2)``.
        self.signals: dict[str, Array] = {}
        for topic in self._topics("residual"):
            node.subscribe(topic, partial(self._on_message, topic), raw=True, polled=True)

    def begin(self, episode: Episode, announcements: Mapping[m.Topic, String]) -> None:
        """Expect this batch."""
        self._episode = episode
        self.received = dict.fromkeys(self._topics(episode.controller), 0)
        shape = (episode.ticks, len(episode.seeds), 2)
        self.signals = {name: np.empty(shape) for each in _FIELDS.values() for name in each}
        if self._bag:
            for topic, message in announcements.items():
                self._bag.write(topic.name, episode.start_ns, serialize_message(message))

    def open_bag(self, path: Path, controller: str) -> None:
        """Record to this bag from now on. It may be the one that is open."""
        if not (self._bag and self._bag.path == path):
            self.close_bag()
            topics = [m.EPISODE, m.EPISODE_DOMAIN, *self._topics(controller)]
            notes = {"config": self._plan.config.model_dump_json(exclude={"domains", "training"})}
            self._bag = BagWriter(path, {topic.name: topic.type_name for topic in topics}, notes)

    def close_bag(self) -> None:
        """Finish the open bag, if any."""
        bag, self._bag = self._bag, None
        if bag is None:
            return
        try:
            bag.close()
        except OSError:
            shutil.rmtree(bag.path)  # it would not open
            raise

    def _topics(self, controller: str) -> list[m.Topic]:
        """What a tick of this controller is recorded as."""
        topics = [m.BALL_TRUTH, m.PLATE_STATE, m.BALL_STATE, m.REFERENCE, m.TILT_COMMAND]
        topics += [m.BALL_MEASURED] if self._plan.options.sensing == "position" else []
        return topics + ([m.TILT_PID] if uses_pid(controller) else [])

    def _on_message(self, topic: m.Topic, serialized: bytes, _: m.Info) -> None:
        stamp, episode = m.raw_stamp_ns(serialized), self._episode
        # What is left of an abandoned probe, or comes twice, is not this tick's.
        if episode is None or episode.tick_at(stamp) != self.received.get(topic):
            return
        if topic in _FIELDS:
            message = deserialize_message(serialized, topic.type)
            for name, field in _FIELDS[topic].items():
                self.signals[name][self.received[topic]] = m.pairs(getattr(message, field))
        self.received[topic] += 1
        if self._bag:
            self._bag.write(topic.name, stamp, serialized)
