"""Gathering the messages that make up one tick."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message

from ballplate_control.errors import Malformed
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode

#: A tick's messages.
Inputs = dict[m.Topic, Any]

#: How many incomplete ticks are kept.
_BACKLOG = 8
#: How long a topic may be silent before the node says that it waits for it.
SILENCE_S = 0.5


class Synchronizer:
    """Hands over the messages that share a stamp, once that stamp is ``due``."""

    def __init__(
        self,
        node: BaseNode,
        topics: Sequence[m.Topic],
        deliver: Callable[[Inputs], None],
        heard: dict[m.Topic, float],
        due: Callable[[int], bool] = lambda _: True,
        read: Callable[[m.Topic, bytes], Any] = lambda _, serialized: serialized,
    ) -> None:
        """The last of ``topics`` is published last, and wakes the node. ``heard`` gets arrivals.

        ``read`` is applied to each message as it comes.
        """
        self._polled, self._topics, self._heard = node.polled, topics, heard
        self._deliver, self._due, self._read = deliver, due, read
        self._pending: dict[int, Inputs] = {}
        for topic in topics:
            on_input = partial(self._on_input, topic)
            node.subscribe(topic, on_input, raw=True, polled=topic is not topics[-1])

    def retry(self) -> None:
        """Hand over what has become due."""
        for stamp in sorted(self._pending):
            self._try(stamp)

    def _on_input(self, topic: m.Topic, serialized: bytes, info: m.Info) -> None:
        message = self._read(topic, serialized)
        self._heard[topic] = m.arrival(info)
        stamp, last = m.raw_stamp_ns(serialized), self._topics[-1]
        if topic is last:
            self._polled.drain()
        self._pending.setdefault(stamp, {})[topic] = message
        self._try(stamp)
        # If an input was overtaken by the last, the node must wake when it comes.
        self._polled.waking = any(last in each for each in self._pending.values())
        if len(self._pending) > _BACKLOG:
            del self._pending[next(iter(self._pending))]

    def _try(self, stamp: int) -> None:
        gathered = self._pending[stamp]
        if len(gathered) == len(self._topics) and self._due(stamp):
            self._pending = {later: got for later, got in self._pending.items() if later > stamp}
            self._deliver(gathered)


def deserialized(topic: m.Topic, serialized: bytes) -> Any:
    """The message itself."""
    try:
        return deserialize_message(serialized, topic.type)
    except (RuntimeError, MemoryError):
        raise Malformed(f"its bytes are no {topic.type_name}") from None


def is_silent(heard: float) -> bool:
    """Whether a topic that was last heard then counts as silent."""
    return time.monotonic() - heard > SILENCE_S
