"""How the arm follows a target. The benchmark's plant, the twin and ``identify`` all use this."""

import cmath
import math
from collections.abc import Mapping

import numpy as np

from ballplate_control.arrays import Array


class Servo:
    """swing² θ'' + lag θ' + θ = u, with a rate limit. :meth:`reset` each lane first."""

    def __init__(self, start: Array, step_s: float, rate_limit: float = math.inf) -> None:
        """``start`` is ``(lanes, ...)``, and ``rate_limit`` is in its unit a second."""
        self.position, self._rate = np.array(start, np.float64), np.zeros(start.shape)
        self._start, self._step_s, self._limit = self.position.copy(), step_s, rate_limit
        self._factors = np.zeros((4, len(start)) + (1,) * (start.ndim - 1))
        self._swings = False

    def reset(self, lane: int, values: Mapping[str, float]) -> None:
        """Put a lane back at its start, with a domain's values."""
        self.position[lane], self._rate[lane] = self._start[lane], 0.0
        self.set_response(lane, values)

    def set_response(self, lane: int, values: Mapping[str, float]) -> None:
        """Change how a lane follows, wherever it is."""
        lag_s, swing_s = values["lag_s"], values.get("swing_s", 0.0)
        self._factors[:, lane].flat[:] = _exact_step(self._step_s, lag_s, swing_s)
        self._swings |= swing_s > 0

    def step(self, target: Array) -> Array:
        """The position one step later, as a new array."""
        gap, most = target - self.position, self._limit * self._step_s
        change = self._factors[0] * gap
        if self._swings:
            change += self._factors[1] * self._rate
            rate = self._factors[2] * gap + self._factors[3] * self._rate
            self._rate = rate.clip(-self._limit, self._limit)
        self.position = self.position + change.clip(-most, most)
        return self.position


def _exact_step(step_s: float, lag_s: float, swing_s: float) -> tuple[float, float, float, float]:
    """What the gap and the rate add to the position over a step, then what they make the rate."""
    if swing_s < 1e-5:
        return (-math.expm1(-step_s / lag_s) if lag_s else 1.0), 0.0, 0.0, 0.0
    # The poles. At critical damping they are kept a trace apart.
    root = cmath.sqrt(lag_s**2 - 4 * swing_s**2)
    root = root if abs(root) > 1e-5 * swing_s else 1e-5 * swing_s
    slow, fast = (root - lag_s) / (2 * swing_s**2), -(root + lag_s) / (2 * swing_s**2)
    a, b = cmath.exp(slow * step_s), cmath.exp(fast * step_s)
    impulse = ((a - b) / (slow - fast)).real
    decay = ((slow * a - fast * b) / (slow - fast)).real
    return 1 - decay - impulse * lag_s / swing_s**2, impulse, impulse / swing_s**2, decay
