"""The part of ``eval_node`` that takes in a batch's messages, and writes each cell's to its bag."""

import shutil
from contextlib import ExitStack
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
from ballplate_eval.nodes.lane_cutter import LaneCutter
from ballplate_sim.domains import BatchDomain

#: Where the messages hold each signal.
_FIELDS = {
    m.BALL_TRUTH: {"ball": "position"},
    m.PLATE_STATE: {"tilt": "position"},
    m.BALL_STATE: {"measured": "effort", "estimate": "position", "velocity": "velocity"},
    m.TILT_COMMAND: {"command": "position"},
}


class BatchRecorder:
    """Its subscriptions are polled. Always :meth:`close_bags` at the end."""

    def __init__(self, node: BaseNode, plan: Plan) -> None:
        self._plan = plan
        self._episode: Episode | None = None
        self._bags: dict[Path, BagWriter] = {}
        self._cells: list[tuple[BagWriter, LaneCutter]] = []
        #: How many of the batch's ticks each topic has delivered.
        self.received: dict[m.Topic, int] = {}
        #: By their names in a trace, each ``(ticks, lanes, 2)``.
        self.signals: dict[str, Array] = {}
        for topic in self._topics("residual"):
            node.subscribe(topic, partial(self._on_message, topic), raw=True, polled=True)

    def begin(self, episode: Episode) -> None:
        """Expect this batch."""
        self._episode, self._cells = episode, []
        self.received = dict.fromkeys(self._topics(episode.controller), 0)
        shape = (episode.ticks, len(episode.seeds), 2)
        self.signals = {name: np.empty(shape) for each in _FIELDS.values() for name in each}

    def record(self, path: Path, lanes: slice, cell: Episode, domain: BatchDomain) -> None:
        """Write these lanes of the batch to a bag, which may be open, as the batch ``cell``."""
        if path not in self._bags:
            topics = [m.EPISODE, m.EPISODE_DOMAIN, *self._topics(cell.controller)]
            notes = {"config": self._plan.config.model_dump_json(exclude={"domains", "training"})}
            types = {topic.name: topic.type_name for topic in topics}
            self._bags[path] = BagWriter(path, types, notes)
        for topic, values in ((m.EPISODE_DOMAIN, domain), (m.EPISODE, cell)):
            text = String(data=values.model_dump_json())
            self._bags[path].write(topic.name, cell.start_ns, serialize_message(text))
        self._cells.append((self._bags[path], LaneCutter(lanes, cell)))

    def close_bags(self, but_last: bool = False) -> None:
        """Finish the open bags. One that fails does not keep the others from it."""
        self._cells = []
        with ExitStack() as stack:
            for path in list(self._bags)[: -1 if but_last else None]:
                stack.callback(_close, self._bags.pop(path))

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
        for bag, cutter in self._cells:
            bag.write(topic.name, stamp, cutter.cut(topic, serialized))


def _close(bag: BagWriter) -> None:
    try:
        bag.close()
    except OSError:
        shutil.rmtree(bag.path)  # it would not open
        raise
