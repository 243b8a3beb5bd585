"""The base of every node of the control loop."""

from collections.abc import Callable, Sequence

import numpy as np
from std_msgs.msg import Header

from ballplate_control.arrays import Array
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode, Health
from ballplate_control.nodes.common.lock_step import LockStep
from ballplate_control.nodes.common.real_time import RealTime
from ballplate_control.nodes.common.synchronizer import Inputs
from ballplate_control.nodes.common.timing import Timing
from ballplate_control.tick import Tick


class TickNode(BaseNode):
    """Answers each tick, and starts afresh when the epoch changes. ``timing`` makes the ticks."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        lock_step = self.option("lock_step", False, "Whether a simulator paces the ticks.")
        self.timing: Timing = LockStep(self) if lock_step else RealTime(self)
        self.epoch: str | None = None

    def listen(
        self,
        topics: Sequence[m.Topic],
        answer: Callable[[Header, Inputs], None],
        takes_part: Callable[[str], bool] = lambda _: True,
    ) -> None:
        """Subscribe to a tick's inputs: ``ball/state``, and others in the order that they come."""

        def on_tick(inputs: Inputs) -> None:
            header = inputs[m.BALL_STATE].header
            self.enter_epoch(header.frame_id)
            answer(header, inputs)

        self.timing.listen(topics, on_tick, takes_part)

    def enter_epoch(self, epoch: str) -> None:
        """Restart, if this epoch is new."""
        if epoch != self.epoch:
            self.epoch = epoch
            self.restart()

    def restart(self) -> None:
        """A new epoch begins: forget everything."""

    def health(self) -> Health:
        """Says what it waits for."""
        return self.timing.health()


def tick_of(inputs: Inputs) -> Tick:
    """The tick in its messages. Without ``plate/state`` among them, its tilt is NaN."""
    ball, plate, reference = inputs[m.BALL_STATE], inputs.get(m.PLATE_STATE), inputs[m.REFERENCE]
    position = m.pairs(ball.position)
    unknown: Array = np.full_like(position, np.nan)
    return Tick(
        measured=m.pairs(ball.effort),
        position=position,
        velocity=m.pairs(ball.velocity),
        tilt=m.pairs(plate.position) if plate else unknown,
        reference=m.preview_of(reference),
        followed=m.pairs(plate.effort) if plate and len(plate.effort) == position.size else None,
    )
