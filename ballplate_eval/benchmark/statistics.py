"""A cell's episodes in one row, with 95 % intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ballplate_control.arrays import Array
from ballplate_eval.benchmark.metrics import METRICS, Row

BASELINE = "pid"
RESAMPLES = 2000
_Z = 1.959963984540054


def wilson(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95 % interval of a proportion."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - half if count else 0.0), (centre + half if count < total else 1.0)


def bootstrap(values: Array) -> tuple[float, float]:
    """The percentile-bootstrap 95 % interval of the mean. It is seeded, so it repeats."""
    random, count = np.random.default_rng(0), len(values)
    rows = max(1, min(RESAMPLES, 200_000 // count))
    means = [
        values[random.integers(count, size=(rows, count))].mean(axis=1)
        for _ in range(math.ceil(RESAMPLES / rows))
    ]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def by_cell(episodes: Iterable[Row]) -> dict[tuple[str, str], list[Row]]:
    """Episodes by domain and controller, in the order given."""
    cells = defaultdict(list)
    for row in episodes:
        cells[str(row["domain"]), str(row["controller"])].append(row)
    return dict(cells)


def summarize(episodes: Iterable[Row]) -> list[Row]:
    """The rows of ``summary.csv``. Cells of one domain must list the same seeds in one order."""
    cells = by_cell(episodes)
    return [
        {"domain": domain, "controller": controller}
        | _summarize(rows, None if controller == BASELINE else cells.get((domain, BASELINE)))
        for (domain, controller), rows in cells.items()
    ]


def _summarize(rows: Sequence[Row], baseline: Sequence[Row] | None) -> Row:
    dropped, rmse = _column(rows, "dropped"), _column(rows, "rmse_m")
    summary: Row = {"episodes": len(rows)}
    summary |= _with_interval("drop_rate", dropped, wilson(int(dropped.sum()), len(rows)))
    for name in (name for name in METRICS if name != "dropped"):
        values = _column(rows, name)
        summary[name] = float(np.nanmean(values)) if np.isfinite(values).any() else math.nan
    summary |= _with_interval("rmse_m", rmse, bootstrap(rmse))
    difference = rmse - _column(baseline, "rmse_m") if baseline else np.array([math.nan])
    return summary | _with_interval("rmse_diff_m", difference, bootstrap(difference))


def _column(rows: Sequence[Row], name: str) -> Array:
    return np.array([row[name] for row in rows], np.float64)


def _with_interval(name: str, values: Array, interval: tuple[float, float]) -> Row:
    return {name: float(values.mean()), f"{name}_low": interval[0], f"{name}_high": interval[1]}
