"""One episode as a table, for users."""

import numpy as np
import pandas as pd

from ballplate_eval.benchmark.trace import SIGNALS, Trace

_COLUMNS = pd.Index(["t_s", *(name.format(axis) for name in SIGNALS.values() for axis in "xy")])


def episode_table(trace: Trace, dt: float) -> pd.DataFrame:
    """A trace's first lane: a row a tick, up to any drop, which ``attrs["dropped"]`` tells of."""
    ticks = int(np.isfinite(trace.ball[:, 0, 0]).sum())
    values = np.column_stack([np.arange(ticks) * dt, *(each[:ticks, 0] for each in trace.arrays())])
    table = pd.DataFrame(values, columns=_COLUMNS)
    table.attrs["dropped"] = ticks < len(trace.ball)
    return table
