"""What a comparison shows, in words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ballplate_eval.benchmark.metrics import METRICS
from ballplate_eval.benchmark.statistics import Comparison, difference_name
from ballplate_eval.report.tables import with_interval


def verdict(comparison: Comparison) -> str:
    """One sentence on the baseline's best rival. It claims only what an interval shows."""
    overall = comparison.overall
    if overall.empty:
        return "No controller has finished every domain."
    rows = overall[overall["domain"] == overall["domain"].iloc[0]]
    scope = rows["domain"].iloc[0]
    domains = rows["episodes"].iloc[0] // comparison.summary["episodes"].iloc[0]
    place = f"Over {domains} {comparison.noun}" if domains > 1 else f"In {scope}"
    key = "settled_rmse_m" if rows["settled_rmse_m"].notna().any() else "rmse_m"
    error = "settled RMSE" if key == "settled_rmse_m" else "RMSE"
    rivals = rows[rows["rmse_diff_m_pairs"].notna()]
    if rivals.empty:
        row = _best(rows, key)
        return (
            f"{place}, {row['controller']} drops {100 * row['drop_rate']:.1f} % of the balls, "
            f"and its {error} is {with_interval(row, key, METRICS[key])} mm."
        )
    row, name = _best(rivals, difference_name(key)), comparison.baseline
    rank = f", the best of {len(rivals)} beside {name}," if len(rivals) > 1 else ""
    drops = _side(row, "drop_rate_diff", "drops fewer balls than", "drops more balls than")
    own, other = 100 * row["drop_rate"], 100 * (row["drop_rate"] - row["drop_rate_diff"])
    start = (
        f"{place}, {row['controller']}{rank} "
        f"{drops or 'does not clearly differ in drops from'} {name} "
        f"({own:.1f} % against {abs(other):.1f} %)"
    )
    column = difference_name(key)
    if not (pairs := row[f"{column}_pairs"]):
        return f"{start}; no episode was kept by both, so their errors cannot be compared."
    side = _side(row, column, "lower", "higher") or "not clearly different"
    return (
        f"{start}, and its {error} is {side}: {with_interval(row, column, METRICS[key], '+')} mm "
        f"on the {pairs:,} episode{'s' * (pairs != 1)} that both kept."
    )


def table_note(comparison: Comparison) -> str:
    """How to read a table of it."""
    paired = (
        f" A row 'minus {comparison.baseline}' is the seed-paired difference: for drops over all "
        "episodes, in percentage points, and for the rest over the n that both kept."
    )
    means = "Means of n episodes, with 95 % intervals. Settled figures leave dropped episodes out."
    return means + paired * (len(comparison.controllers) > 1)


def _best(rows: pd.DataFrame, column: str) -> Mapping[Any, Any]:
    """The least error among those that do not clearly drop more balls than another."""
    safe = rows[rows["drop_rate_low"] <= rows["drop_rate_high"].min()]
    return safe.sort_values(column, kind="stable").to_dict("records")[0]


def _side(row: Mapping[Any, Any], column: str, below: str, above: str) -> str:
    return below if row[f"{column}_high"] < 0 else above if row[f"{column}_low"] > 0 else ""
