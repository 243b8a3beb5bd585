"""Results as people read them: on the page, in the terminal, and in a paper."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from ballplate_eval.benchmark.csv_files import TEXT_COLUMNS
from ballplate_eval.benchmark.metrics import METRICS, Metric, Row
from ballplate_eval.benchmark.statistics import Comparison, difference_name, mean_name

EMPTY = "–"
#: What begins the row of a paired difference. No controller's name begins with a space.
MINUS = "  minus "
#: The columns of a scored bag that are no metrics.
_LABELS = {"seed": "Episode", "source": "From", "controller": "Controller", "start_s": "Start, s"}
_LABELS |= {"scale": "Scale", "path": "Path"}


def shown_metrics(comparison: Comparison) -> dict[str, Metric]:
    """Those with a label and any value, a user's own too."""
    own = {name: Metric(lambda s: s.steps, name, form=".4g") for name in comparison.own_metrics}
    return {
        name: metric
        for name, metric in (METRICS | own).items()
        if metric.label and comparison.episodes[name].notna().any()
    }


def all_rows(comparison: Comparison) -> pd.DataFrame:
    """The overall rows, then each cell's."""
    both = pd.concat([comparison.overall, comparison.summary], ignore_index=True)
    return both.drop_duplicates(["domain", "controller", "episodes"])


def readable(comparison: Comparison, rows: pd.DataFrame) -> pd.DataFrame:
    """Some of its rows as text, each followed by its difference from the baseline."""
    metrics, lines = shown_metrics(comparison), []
    for row in rows.to_dict("records"):
        means = [with_interval(row, mean_name(key), each) for key, each in metrics.items()]
        lines.append([row["domain"], row["controller"], *means, str(row["episodes"])])
        if pd.notna(pairs := row["rmse_diff_m_pairs"]):
            paired = [with_interval(row, difference_name(k), m, "+") for k, m in metrics.items()]
            lines.append([row["domain"], MINUS + comparison.baseline, *paired, str(pairs)])
    headings = [metric.heading for metric in metrics.values()]
    return pd.DataFrame(lines, columns=["Domain", "Controller", *headings, "n"])


def with_interval(row: Mapping[Any, Any], column: str, metric: Metric, sign: str = "") -> str:
    """A figure and its interval. A narrow interval gets one more digit."""
    value, low, high = (metric.factor * row[column + end] for end in ("", "_low", "_high"))
    if math.isnan(value):
        return EMPTY
    digits, kind = int(metric.form[1:-1]), metric.form[-1]
    form = f"{sign}.{digits + (kind == 'f' and 0 < high - low < 2 / 10**digits)}{kind}"
    return format(value, form) + ("" if math.isnan(low) else f" [{low:{form}}, {high:{form}}]")


def readable_episodes(rows: Sequence[Row]) -> pd.DataFrame:
    """A scored bag's rows as text. Columns that hold nothing are left out."""
    table = pd.DataFrame(rows).replace("", None).dropna(axis=1, how="all")
    shown = {
        heading: table[key].map(str, "ignore") for key, heading in _LABELS.items() if key in table
    }
    shown["Dropped"] = table["dropped"].map({0: "no", 1: "yes"})
    for key, metric in METRICS.items():
        if metric.label and key in table and key != "dropped":
            form = f"{{:{metric.form}}}".format
            shown[metric.heading] = (metric.factor * table[key]).map(form, "ignore")
    return pd.DataFrame(shown).astype(object).fillna(EMPTY)


def print_table(table: pd.DataFrame) -> None:
    """In a narrow terminal the intervals give way, and no figure is cut."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 400
    if "Domain" in table:
        table = table.assign(Domain=table["Domain"].mask(table["Domain"].duplicated(), ""))
    if sum(max(map(len, [name, *cells])) + 3 for name, cells in table.items()) > console.width:
        table = table.replace(r"(?<=\d) \[[^]]*, [^]]*\]$", "", regex=True)
    printed = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in table:
        text = title.lower() in (*TEXT_COLUMNS, "key")
        printed.add_column(title, justify="left" if text else "right", overflow="fold")
    for cells in table.itertuples(index=False):
        printed.add_row(*cells)
    console.print(printed)
