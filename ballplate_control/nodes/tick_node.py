"""The base of every node that answers a tick."""

import time
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header

from ballplate_control.arrays import Array
from ballplate_control.episode import Episode
from ballplate_control.errors import UserError
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import OK, WARN, BaseNode, Health
from ballplate_control.references import PREVIEW_S
from ballplate_control.tick import Tick

#: A tick's messages.
Inputs = dict[m.Topic, Any]

#: How many incomplete ticks are kept.
_BACKLOG = 8
#: How long a topic may be silent before the node says that it waits for it.
SILENCE_S = 0.5


class TickNode(BaseNode):
    """Gathers the messages that share a stamp, and starts afresh when their epoch changes.

    In lock step a tick also waits for its episode's announcement. In real time ``plate/state`` has
    stamps of its own, and a tick takes the latest.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.episode: Episode | None = None
        self._epoch: str | None = None
        self._pending: dict[int, dict[m.Topic, bytes]] = {}
        self._heard: dict[m.Topic, float] = {}
        self._stamped: list[m.Topic] = []
        self._plates: deque[tuple[float, bytes]] = deque(maxlen=128)
        if self.lock_step:
            self.subscribe(m.EPISODE, self._on_episode)

    def listen(self, topics: Sequence[m.Topic]) -> None:
        """Subscribe to a tick's inputs. The one that is published last comes last, and wakes it."""
        self._heard = dict.fromkeys(topics, -np.inf)
        self._stamped = [each for each in topics if self.lock_step or each is not m.PLATE_STATE]
        for topic in topics:
            on_input = partial(self._on_input, topic)
            self.subscribe(topic, on_input, raw=True, polled=topic is not topics[-1])

    @property
    def seeds(self) -> range:
        """A seed for each lane. The rig has one lane."""
        return self.episode.lanes() if self.episode else range(1)

    def wanted(self, episode: Episode) -> bool:
        """Whether this node takes part in the episode."""
        return True

    def restart(self) -> None:
        """A new epoch begins: forget everything."""
        raise NotImplementedError

    def answer(self, header: Header, inputs: Inputs) -> None:
        """Handle one tick."""
        raise NotImplementedError

    def health(self) -> Health:
        """Says which topics are silent."""
        now = time.monotonic()
        silent = [each.name for each, heard in self._heard.items() if now - heard > SILENCE_S]
        return (WARN, f"waiting for {', '.join(silent)}") if silent else (OK, "running")

    def _on_episode(self, message: Any) -> None:
        self.episode = Episode.model_validate_json(message.data)
        for stamp in sorted(self._pending):
            self._try(stamp)

    def _on_input(self, topic: m.Topic, serialized: bytes, info: m.Info) -> None:
        self._heard[topic] = heard = m.arrival(info)
        if topic not in self._stamped:
            self._plates.append((heard, serialized))
            return
        stamp, last = m.raw_stamp_ns(serialized), topic is self._stamped[-1]
        if last:
            self.polled.drain()
        self._pending.setdefault(stamp, {})[topic] = serialized
        self._try(stamp)
        # If an input was overtaken by the last, the node must wake when it comes.
        self.polled.waking = any(self._stamped[-1] in each for each in self._pending.values())
        if len(self._pending) > _BACKLOG:
            del self._pending[min(self._pending, key=lambda each: (each == stamp, each))]

    def _try(self, stamp: int) -> None:
        if len(self._pending[stamp]) < len(self._stamped):
            return
        episode = self.episode
        if self.lock_step and not (episode and 0 <= episode.tick_at(stamp) < episode.ticks):
            return
        gathered = self._pending[stamp]
        self._pending = {later: got for later, got in self._pending.items() if later > stamp}
        if episode and not self.wanted(episode):
            return
        if m.PLATE_STATE in self._heard and not self.lock_step:
            if time.monotonic() - self._heard[m.PLATE_STATE] > SILENCE_S:
                return
            gathered[m.PLATE_STATE] = self._plate_at_exposure()
        inputs = {topic: deserialize_message(raw, topic.type) for topic, raw in gathered.items()}
        header = (inputs.get(m.BALL_STATE) or inputs[self._stamped[0]]).header
        if header.frame_id != self._epoch:
            self._epoch = header.frame_id
            self.restart()
        self.answer(header, inputs)

    def _plate_at_exposure(self) -> bytes:
        """The plate as the camera saw it, so its latency counts as part of the command's delay."""
        exposure = time.monotonic() - self.rig.camera.latency_s
        earlier = (plate for heard, plate in reversed(self._plates) if heard <= exposure)
        return next(earlier, self._plates[0][1])


def tick_of(inputs: Inputs) -> Tick:
    """The tick in its messages. Without ``plate/state`` among them, its tilt is NaN."""
    ball, plate, reference = inputs[m.BALL_STATE], inputs.get(m.PLATE_STATE), inputs[m.REFERENCE]
    if len(reference.points) != len(PREVIEW_S):
        raise UserError(f"reference must have a point at each of {PREVIEW_S.tolist()} s ahead")
    if not len(ball.position) == len(ball.velocity) == len(ball.effort) >= 2:
        raise UserError("ball/state must have a position, a velocity and an effort for x and y")
    position = m.pairs(ball.position)
    unknown: Array = np.full_like(position, np.nan)
    return Tick(
        measured=m.pairs(ball.effort),
        position=position,
        velocity=m.pairs(ball.velocity),
        tilt=m.pairs(plate.position) if plate else unknown,
        reference=m.preview_of(reference),
    )
