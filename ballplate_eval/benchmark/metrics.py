"""The metrics of an episode."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array, Mask
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.config import EpisodeSettings
from ballplate_sim.domains import push_ticks

Row = dict[str, str | int | float]


class Scored:
    """A trace, and the terms that several metrics have in common."""

    def __init__(
        self, trace: Trace, rate_hz: float, episode: EpisodeSettings, pushed: Mask
    ) -> None:
        self.trace, self.rate_hz, self.episode, self.pushed = trace, rate_hz, episode, pushed
        #: The squared distance to the reference, ``(ticks, lanes)``; NaN after a drop.
        self.squared = np.square(trace.ball - trace.reference).sum(axis=2)
        alive = np.isfinite(self.squared)
        self.steps, self.dropped = alive.sum(axis=0), ~alive[-1]

    def settled_rms(self, squares: Array) -> Array:
        """The root of the mean of ``(ticks, lanes)`` once settled; NaN for a dropped lane."""
        squares = squares[round(self.episode.settle_s * self.rate_hz) :]
        mean = _total(squares) / np.isfinite(squares).sum(0).clip(1)
        return np.where(self.dropped | (len(squares) == 0), np.nan, np.sqrt(mean))


@dataclass(frozen=True)
class Metric:
    """A column of ``episodes.csv``. The summary has its mean, and tables show it."""

    #: A value for each lane, in SI units; NaN where it does not apply.
    formula: Callable[[Scored], Array]
    #: Tables leave out a metric without a label.
    label: str = ""
    #: The unit that tables show, the factor that leads to it, and the number's format.
    unit: str = ""
    factor: float = 1
    form: str = ".1f"
    #: Whether its figure has a logarithmic axis.
    spans_decades: bool = False

    @property
    def heading(self) -> str:
        """The label with the unit."""
        return f"{self.label}, {self.unit}" if self.unit else self.label


def _total(values: Array) -> Array:
    """Tick by tick. The order of ``nansum``, and so its last bit, depends on the batch's shape."""
    return np.nancumsum(values, axis=0)[-1:].sum(axis=0)


def _rmse(s: Scored) -> Array:
    return np.sqrt(_total(s.squared) / np.maximum(s.steps, 1))


def _tilt_rate(s: Scored) -> Array:
    return s.settled_rms(np.square(np.diff(s.trace.tilt, axis=0) * s.rate_hz).sum(axis=2))


def _recovery(s: Scored) -> Array:
    """The mean time from a push to the last tick that the ball is away, up to the next push."""
    away = s.squared > s.episode.recovered_m**2
    pushes = push_ticks(len(away), s.rate_hz)
    windows = [away[start : start + pushes.step] for start in pushes]
    ticks = [(window * np.arange(1, len(window) + 1)[:, None]).max(axis=0) for window in windows]
    seconds = np.mean(ticks, axis=0) / s.rate_hz if ticks else math.nan
    return np.where(s.dropped | ~s.pushed, np.nan, seconds)


METRICS = {
    "dropped": Metric(lambda s: s.dropped.astype(int), "Drops", "%", 100),
    "steps": Metric(lambda s: s.steps),
    "rmse_m": Metric(_rmse, "RMSE", "mm", 1000),
    "settled_rmse_m": Metric(
        lambda s: s.settled_rms(s.squared), "Settled RMSE", "mm", 1000, spans_decades=True
    ),
    "tilt_rate_rms": Metric(_tilt_rate, "Tilt rate", "rad/s", form=".3f"),
    "recovery_s": Metric(_recovery, "Recovery", "s", form=".2f"),
}


def score(trace: Trace, rate_hz: float, episode: EpisodeSettings, pushed: Mask) -> list[Row]:
    """A row of ``METRICS`` for each lane."""
    scored = Scored(trace, rate_hz, episode, pushed)
    rows = zip(*(metric.formula(scored).tolist() for metric in METRICS.values()), strict=True)
    return [dict(zip(METRICS, row, strict=True)) for row in rows]
