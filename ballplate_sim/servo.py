"""How the arm follows a target. The benchmark's plant, the twin and ``identify`` all use this."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ballplate_control.arrays import Array


class Servo:
    """A rate-limited first-order lag. :meth:`reset` each lane before its first step."""

    def __init__(self, start: Array, step_s: float, rate_limit: float = math.inf) -> None:
        """``start`` is ``(lanes, ...)``, and ``rate_limit`` is in its unit a second."""
        self.position = np.array(start, np.float64)
        self._start, self._step_s, self._max_step = (
            self.position.copy(),
            step_s,
            rate_limit * step_s,
        )
        self._fraction = np.zeros((len(start),) + (1,) * (start.ndim - 1))

    def reset(self, lane: int, values: Mapping[str, Any]) -> None:
        """Put a lane back at its start, with a domain's values."""
        lag_s, self.position[lane] = values["lag_s"], self._start[lane]
        self._fraction[lane] = -math.expm1(-self._step_s / lag_s) if lag_s else 1.0

    def step(self, target: Array) -> Array:
        """The position one step later, as a new array."""
        change = self._fraction * (target - self.position)
        self.position = self.position + change.clip(-self._max_step, self._max_step)
        return self.position
