"""The last half minute of a rig, and each controller's running error."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from ballplate_control.episode import Labels

HISTORY_S = 30.0
#: After a change, errors count only from this long on.
SETTLE_S = 4.0
MAX_SCORES = 12


class Sample(NamedTuple):
    """One tick, in SI units. The ball is NaN while it is lost."""

    time_s: float
    x: float
    y: float
    target_x: float
    target_y: float
    tilt_x: float
    tilt_y: float
    error: float = math.nan


@dataclass
class Score:
    """A sum of squared errors."""

    squares: float = 0.0
    ticks: int = 0


class History:
    """Errors are those on the present path. Another path clears them."""

    def __init__(self, rate_hz: float) -> None:
        self.samples: deque[Sample] = deque(maxlen=round(HISTORY_S * rate_hz))
        #: By controller, with its scale if it has one.
        self.scores: dict[str, Score] = {}
        self._running: tuple[str, Labels] = ("", {})
        self._path, self._changed_s = "", 0.0

    def add(self, sample: Sample, latency_s: float, epoch: str, labels: Labels) -> None:
        """``epoch`` is empty unless the arm is enabled. A late picture meets as old a target."""
        later = earlier = sample
        for earlier in reversed(self.samples):
            if earlier.time_s <= sample.time_s - latency_s:
                break
            later = earlier
        back = (later.time_s - sample.time_s + latency_s) / (
            (later.time_s - earlier.time_s) or math.inf
        )
        error = math.hypot(
            sample.x - later.target_x - back * (earlier.target_x - later.target_x),
            sample.y - later.target_y - back * (earlier.target_y - later.target_y),
        )
        self.samples.append(sample._replace(error=error))
        if (epoch, labels) != self._running:
            self._running, self._changed_s = (epoch, labels), sample.time_s
        if epoch and labels.get("path", self._path) != self._path:
            self._path, self.scores = str(labels["path"]), {}
        if epoch and sample.time_s - self._changed_s > SETTLE_S and math.isfinite(error):
            score = self.scores.setdefault(name_of(labels), Score())
            score.squares, score.ticks = score.squares + error**2, score.ticks + 1
            if len(self.scores) > MAX_SCORES:
                del self.scores[next(iter(self.scores))]

    def restart_scores(self) -> None:
        """Forget them, as when the physics has changed."""
        self.scores, self._running = {}, ("", {})

    def since(self, time_s: float) -> list[Sample]:
        """The samples after this time."""
        return list(takewhile(lambda each: each.time_s > time_s, reversed(self.samples)))[::-1]


def name_of(labels: Labels) -> str:
    """What runs, in words."""
    name, scale = labels.get("controller", "your node"), labels.get("scale", "")
    return str(name) if scale == "" else f"{name} at {100 * float(scale):.0f} %"
