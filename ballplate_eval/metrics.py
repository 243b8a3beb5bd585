"""The metrics of an episode."""

import math
from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array, Mask
from ballplate_eval.config import EpisodeSettings
from ballplate_sim.domains import push_ticks

Row = dict[str, str | int | float]

METRICS = ("dropped", "steps", "rmse_m", "settled_rmse_m", "tilt_rate_rms", "recovery_s")


@dataclass(frozen=True)
class Trace:
    """A batch of episodes, tick by tick. Each array is ``(ticks, lanes, 2)``."""

    #: The ball's position; NaN from the tick at which it has dropped.
    ball: Array
    reference: Array
    tilt: Array


def score(trace: Trace, rate_hz: float, episode: EpisodeSettings, pushed: Mask) -> list[Row]:
    """A row of ``METRICS`` for each lane. A metric that does not apply is NaN."""
    squared = np.square(trace.ball - trace.reference).sum(axis=2)
    alive = np.isfinite(squared)
    steps, dropped = alive.sum(axis=0), ~alive[-1]
    settled = round(episode.settle_s * rate_hz)
    squared_rate = np.square(np.diff(trace.tilt, axis=0) * rate_hz).sum(axis=2)
    columns = (
        dropped.astype(int),
        steps,
        np.sqrt(np.nansum(squared, axis=0) / np.maximum(steps, 1)),
        np.where(dropped, np.nan, _root_mean(squared[settled:])),
        np.where(dropped, np.nan, _root_mean(squared_rate[settled:])),
        np.where(dropped | ~pushed, np.nan, _recovery(squared > episode.recovered_m**2, rate_hz)),
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [dict(zip(METRICS, row, strict=True)) for row in rows]


def _root_mean(squares: Array) -> Array | float:
    return (
        np.sqrt(np.nansum(squares, axis=0) / np.isfinite(squares).sum(0).clip(1))
        if len(squares)
        else math.nan
    )


def _recovery(away: Mask, rate_hz: float) -> Array | float:
    """The mean time from a push to the last tick that the ball is away, up to the next push."""
    pushes = push_ticks(len(away), rate_hz)
    windows = [away[start : start + pushes.step] for start in pushes]
    ticks = [(window * np.arange(1, len(window) + 1)[:, None]).max(axis=0) for window in windows]
    return np.mean(ticks, axis=0) / rate_hz if ticks else math.nan
