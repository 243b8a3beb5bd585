"""Comparing controllers: each metric's mean, and its paired difference from a baseline."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ballplate_control.arrays import Array
from ballplate_eval.benchmark.intervals import (
    Interval,
    mean_interval,
    rate_difference_interval,
    rate_interval,
)
from ballplate_eval.benchmark.metrics import METRICS, Row
from ballplate_sim.domains import SUITES

#: These are paired on every seed. The others are paired only where both kept the ball.
_OF_DROPS = ("dropped", "steps")


def mean_name(metric: str) -> str:
    """A metric's column in a summary."""
    return "drop_rate" if metric == "dropped" else metric


def difference_name(metric: str) -> str:
    """The column of its paired difference: ``rmse_diff_m``, ``drop_rate_diff``."""
    return re.sub(r"(_m|_s)?$", r"_diff\1", mean_name(metric), count=1)


def summary_columns(metric: str) -> list[str]:
    """All that a metric has in a summary."""
    names = mean_name(metric), difference_name(metric)
    return [name + end for name in names for end in ("", "_low", "_high")] + [f"{names[1]}_pairs"]


@dataclass(frozen=True)
class Comparison:
    """Whole cells, which all have the same seeds."""

    episodes: pd.DataFrame
    baseline: str
    #: The columns of a user's own metrics.
    own_metrics: Sequence[str] = ()
    #: The domains that the overall rows are over, if not all.
    overall_of: Sequence[str] = ()
    #: What its domains are called.
    noun: str = "domains"

    @property
    def domains(self) -> list[str]:
        """In order."""
        return list(self.episodes["domain"].unique())

    @property
    def controllers(self) -> list[str]:
        """In order."""
        return list(self.episodes["controller"].unique())

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell."""
        return self._table({name: [name] for name in self.domains})

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row for each controller over all domains; and over each suite, beside other domains."""
        domains = [name for name in self.domains if name in self.overall_of] or self.domains
        suites = {
            f"{suite} suite": SUITES[suite]
            for suite in ("published", "rough")
            if set(SUITES[suite]) < set(domains)
        }
        return self._table({f"all {self.noun}" if domains[1:] else domains[0]: domains} | suites)

    @cached_property
    def _cells(self) -> dict[tuple[str, str], Array]:
        """``(metrics, seeds)`` for each domain and controller."""
        ordered = self.episodes.sort_values("seed", kind="stable")
        values = ordered[[*METRICS, *self.own_metrics]].to_numpy(np.float64)
        groups = ordered.groupby(["domain", "controller"]).indices
        return {cell: values[rows].T for cell, rows in groups.items()}

    def _table(self, groups: Mapping[str, Sequence[str]]) -> pd.DataFrame:
        controllers, rows = self.controllers, []
        for label, domains in groups.items():
            whole = {
                name: np.stack([self._cells[domain, name] for domain in domains], axis=1)
                for name in controllers
                if all((domain, name) in self._cells for domain in domains)
            }
            for name, values in whole.items():
                baseline = None if name == self.baseline else whole.get(self.baseline)
                row: Row = {"domain": label, "controller": name, "episodes": values[0].size}
                rows.append(row | dict(self._figures(values, baseline)))
        columns = [name for each in (*METRICS, *self.own_metrics) for name in summary_columns(each)]
        table = pd.DataFrame(rows, columns=["domain", "controller", "episodes", *columns])
        return table.astype(dict.fromkeys(columns[6::7], "Int64"))

    def _figures(self, values: Array, baseline: Array | None) -> Iterator[tuple[str, float]]:
        """Of ``(metrics, domains, seeds)``. The first metric is ``dropped``."""
        for index, metric in enumerate((*METRICS, *self.own_metrics)):
            own = values[index]
            found: Interval = (rate_interval if index == 0 else mean_interval)(own)
            figures = list(np.maximum(found, 0) if metric in METRICS else found)
            if baseline is not None:
                paired = own - baseline[index]
                if metric not in _OF_DROPS:
                    paired[(values[0] + baseline[0]) > 0] = np.nan
                figures += (rate_difference_interval if index == 0 else mean_interval)(paired)
                figures.append(np.isfinite(paired).sum())
            yield from zip(summary_columns(metric), figures, strict=False)
