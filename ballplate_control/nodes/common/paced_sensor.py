"""A rig's ticks, from its camera or from a user's own tracker."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from ballplate_control.arrays import Array
from ballplate_control.estimation.pacing import Pacer
from ballplate_control.estimation.plausibility import Plausibility
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import ERROR, WARN, BaseNode, Health
from ballplate_control.nodes.common.checks import checked
from ballplate_control.nodes.common.frames import FrameSubscription
from ballplate_control.nodes.common.synchronizer import is_silent
from ballplate_control.nodes.common.timing import SensorTick

MAX_REPEATS = 10


class PacedSensor:
    """Stamps each tick with the node's own clock."""

    def __init__(
        self, node: BaseNode, sources: Sequence[m.Topic], answer: Callable[[SensorTick], None]
    ) -> None:
        self._node, self._sources, self._answer = node, sources, answer
        self._pacer, self._arrived = Pacer(node.rig.control.dt), -math.inf
        self._plausibility = Plausibility(node.rig.plate)
        self._plate, self._lens, self._frame = JointState(), None, None
        node.subscribe(m.PLATE_STATE, self._on_plate, m.FEW, polled=True)
        node.subscribe(m.CAMERA_INFO, lambda lens: setattr(self, "_lens", lens), m.NEWEST)
        for topic in sources:
            FrameSubscription(node, topic, partial(self._on_frame, topic))
        self._timer = node.every(1.0, self._tick_if_due)
        self._timer.cancel()

    def problem(self) -> Health | None:
        """What is wrong with the stream, if anything is."""
        if is_silent(self._arrived):
            names = (self._node.short_name(topic) for topic in self._sources)
            return WARN, f"waiting for {' or '.join(names)}"
        if self._pacer.repeats > MAX_REPEATS:
            return ERROR, "camera fault: its stamps keep repeating; restart its driver"
        return (
            (WARN, f"ball lost: {self._plausibility.problem}")
            if self._plausibility.problem
            else None
        )

    def corrected(self, tick: SensorTick, measured: Array, velocity: Array) -> Array:
        """The measurement at the age that all ticks' have, or NaN if it cannot be the ball."""
        if not self._plausibility.accepts(time.monotonic(), measured[0], tick.tilt):
            return np.full_like(measured, np.nan)
        return (
            measured + tick.extra_age_s * np.nan_to_num(velocity) if tick.extra_age_s else measured
        )

    def _on_plate(self, plate: JointState, _: m.Info) -> None:
        self._plate = checked(m.PLATE_STATE, plate, self._node.rig.plate.size_m)

    def _on_frame(self, topic: m.Topic, frame: Any) -> None:
        frame, self._arrived = checked(topic, frame, self._node.rig.plate.size_m), time.monotonic()
        if self._pacer.offer(self._arrived, m.stamp_ns(frame.header) * 1e-9):
            self._frame = frame
        self._tick_if_due()

    def _tick_if_due(self) -> None:
        if (now := time.monotonic()) >= self._pacer.deadline:
            beat = self._pacer.tick(now)
            if now_ns := self._node.now_ns():  # zero until a simulated clock has started
                self._node.polled.drain()
                header = m.make_header(now_ns, self._plate.header.frame_id)
                tilt = np.array(self._plate.position) if self._plate.position else None
                frame = self._frame if beat.has_image else None
                self._answer(
                    SensorTick(header, beat.elapsed_s, frame, self._lens, tilt, beat.extra_age_s)
                )
        # Some waiting, so that a slow tick cannot shut the next image out.
        wait_s = max(self._pacer.deadline - time.monotonic(), 0.001)
        self._timer.timer_period_ns = round(1e9 * wait_s)
        self._timer.reset()
