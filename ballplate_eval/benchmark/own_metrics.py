"""A user's own metrics: functions from an episode's table to a number."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from ballplate_control.controllers.user_class import describe, load_class
from ballplate_control.errors import UserError
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.csv_files import TEXT_COLUMNS, to_csv
from ballplate_eval.benchmark.episode_table import episode_table
from ballplate_eval.benchmark.metrics import METRICS
from ballplate_eval.benchmark.request import split
from ballplate_eval.benchmark.run_folder import EPISODES, RunFolder
from ballplate_eval.benchmark.statistics import summary_columns
from ballplate_eval.runtime.files import replace_file, uninterrupted
from ballplate_eval.runtime.progress import progress
from ballplate_sim.domains import KEYS

OwnMetric = Callable[[pd.DataFrame], float]
#: By name; or each named after its function, which may be typed as ``module:function``.
OwnMetrics = Mapping[str, OwnMetric | str] | Iterable[OwnMetric | str] | str

_TAKEN = {
    *(*TEXT_COLUMNS, "seed", "episodes", "start_x_m", "start_y_m", *KEYS, *METRICS),
    *(name for shape in SHAPES.values() for name in shape.names),
    *(name for metric in METRICS for name in summary_columns(metric)),
}


def load_metrics(given: OwnMetrics, present: Iterable[str] = ()) -> dict[str, OwnMetric]:
    """Functions by name, or the reason why not. One of the ``present`` ones may be replaced."""
    listed = split(given) if isinstance(given, str) else given
    pairs = list(listed.items() if isinstance(listed, Mapping) else ((None, f) for f in listed))
    loaded = [(name, load_class(f) if isinstance(f, str) else f) for name, f in pairs]
    named = [(name or getattr(f, "__name__", ""), f) for name, f in loaded]
    kept = set(present) - {name for name, _ in named}
    taken = _TAKEN | {column for name in kept for column in summary_columns(name)}
    for name, function in named:
        if not callable(function):
            raise UserError(f"metric {name!r} should be a function of an episode's table")
        if not (isinstance(name, str) and re.fullmatch(r"[^\W\d_][^\x00-\x1f\x7f]{0,59}", name)):
            raise UserError(
                f"a metric's name begins with a letter, and has up to 60 characters; got {name!r}. "
                "Give them as {'name': function}"
            )
        if clash := taken.intersection(summary_columns(name)):
            raise UserError(f"metric {name!r} clashes with the column {min(clash)}; rename it")
        taken = taken.union(summary_columns(name))
    return dict(named)


def add_metrics(run: RunFolder, metrics: Mapping[str, OwnMetric]) -> list[str]:
    """Add a column to ``episodes.csv`` for each. Gives what went wrong with any that failed."""
    if not metrics:
        return []
    run.reload()
    table, problems = run.read_episodes(), []
    columns = {name: np.empty(len(table)) for name in metrics}
    with progress(len(table)) as report:
        for row, key in enumerate(table[["domain", "controller", "seed"]].to_numpy().tolist()):
            episode = episode_table(run.signals(*key), run.plan.config.control.dt)
            for name in list(columns):
                try:
                    columns[name][row] = _number(metrics[name](episode.copy()))
                except (Exception, SystemExit) as error:
                    place = "{1} in {0}, seed {2}".format(*key)
                    problems.append(f"metric {name!r} raised {describe(error)}, on {place}")
                    del columns[name]
            report(row, "your metrics")
    with uninterrupted():
        replace_file(run.path / EPISODES, to_csv(table.assign(**columns)))
        run.info.metrics = list(dict.fromkeys([*run.info.metrics, *columns]))
        run.save_info()
    return problems


def _number(value: float) -> float:
    if np.ndim(value) or value is None or isinstance(value, str) or np.isinf(float(value)):
        kind = f"shape {np.shape(value)}" if np.ndim(value) else repr(value)
        raise ValueError(f"it should give one finite number, or NaN, but gave {kind}")
    return float(value)
