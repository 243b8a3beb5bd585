"""What differs between a benchmark and a rig, as the nodes of the loop see it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from std_msgs.msg import Header

from ballplate_control.arrays import Array
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.episode import Labels
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import OK, WARN, BaseNode, Health
from ballplate_control.nodes.common.synchronizer import Inputs, is_silent
from ballplate_control.tick import Preview


@dataclass(frozen=True)
class SensorTick:
    """What starts a tick."""

    header: Header
    elapsed_s: float
    #: An image or a position; None if none came in time.
    message: Any = None
    #: The ``camera_info``, and the plate's tilt if a real camera is to be checked against it.
    lens: Any = None
    tilt: Array | None = None
    #: How much older the message is than a tick's is on average.
    extra_age_s: float = 0.0


class Paths(Protocol):
    """The lanes' references."""

    @property
    def labels(self) -> Labels:
        """What to announce of them."""

    def restart(self) -> None:
        """A new epoch begins."""

    def preview(self, stamp_ns: int, ball: Array) -> Preview:
        """The reference from this tick on."""


class Timing(ABC):
    """Either ``LockStep`` or ``RealTime``."""

    #: Whether an operator can change what runs during an epoch.
    live: bool

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        #: When each input was last heard, on the steady clock.
        self._heard: dict[m.Topic, float] = {}

    @property
    def lanes(self) -> int:
        """How many episodes a message holds."""
        return len(self.names(m.BALL)) // 2

    @abstractmethod
    def names(self, axes: tuple[str, str]) -> list[str]:
        """A message's names for these axes, in every lane."""

    @abstractmethod
    def selected(self, configured: str) -> str:
        """The controller that commands the plate now, given the node's own parameter."""

    def listen(
        self,
        topics: Sequence[m.Topic],
        answer: Callable[[Inputs], None],
        takes_part: Callable[[str], bool] = lambda _: True,
    ) -> None:
        """Answer each tick of the controllers that the node takes part in."""
        self._heard.update(dict.fromkeys(topics, -math.inf))
        self._gather(topics, answer, takes_part)

    @abstractmethod
    def listen_to_sensor(
        self, sources: Sequence[m.Topic], answer: Callable[[SensorTick], None]
    ) -> None:
        """Make ticks from the images or positions on any of these topics."""

    def corrected(self, tick: SensorTick, measured: Array, velocity: Array) -> Array:
        """What the filter is to take for a measurement, given its last velocity."""
        return measured

    def announcer(self) -> Callable[[Header, Labels], None]:
        """What to call each tick with the labels of what the node runs."""
        return lambda header, labels: None

    @abstractmethod
    def paths(self) -> Paths:
        """Where references come from."""

    @abstractmethod
    def failure_handler(self) -> Callable[[ControllerError], None]:
        """What to call when the node's controller fails."""

    def health(self) -> Health:
        """Says which inputs are silent."""
        silent = [topic.name for topic, heard in self._heard.items() if is_silent(heard)]
        return (WARN, f"waiting for {', '.join(silent)}") if silent else (OK, "running")

    @abstractmethod
    def _gather(
        self,
        topics: Sequence[m.Topic],
        answer: Callable[[Inputs], None],
        takes_part: Callable[[str], bool],
    ) -> None: ...
