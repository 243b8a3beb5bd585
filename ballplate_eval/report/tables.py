"""Rows as people read them, on the page and in the terminal."""

import math
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from ballplate_eval.benchmark.csv_rows import TEXT_COLUMNS
from ballplate_eval.benchmark.metrics import METRICS, Row

#: The columns that name a row, and those that the summary derives from a metric.
_NAMES = {"domain": "Domain", "controller": "Controller", "seed": "Episode", "source": "From"} | {
    "start_s": "Start, s",
    "scale": "Scale",
    "path": "Path",
}
_DERIVED = {
    "dropped": {"drop_rate": ("Drops, %", 100, ".1f")},
    "rmse_m": {"rmse_diff_m": ("RMSE − pid, mm", 1000, "+.1f")},
}


def readable(rows: Sequence[Row]) -> dict[str, list[str]]:
    """Each heading's cells, with intervals in brackets. Columns that hold nothing are left out."""
    shown: dict[str, tuple[str, float, str]] = {key: (name, 1, "") for key, name in _NAMES.items()}
    for key, metric in METRICS.items():
        shown |= {key: (metric.heading, metric.factor, metric.form), **_DERIVED.get(key, {})}
    columns = {
        heading: [_show(row, key, factor, form) for row in rows]
        for key, (heading, factor, form) in shown.items()
        if heading and key in rows[0]
    }
    return {heading: cells for heading, cells in columns.items() if set(cells) != {"–"}}


def _show(row: Row, key: str, factor: float, form: str) -> str:
    value = row[key]
    if isinstance(value, str):
        return value or "–"
    if math.isnan(value):
        return "–"
    ends = [
        format(factor * float(row[key + end]), form)
        for end in ("_low", "_high")
        if key + end in row
    ]
    return format(factor * value, form) + (f" [{', '.join(ends)}]" if ends else "")


def print_table(columns: dict[str, list[str]]) -> None:
    """Print the columns. In a narrow terminal the intervals give way, and no figure is cut."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 400
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in columns:
        text = title.lower() in (*TEXT_COLUMNS, "key")
        table.add_column(title, justify="left" if text else "right", overflow="fold")
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*(cell if console.width >= 130 else cell.split(" [")[0] for cell in cells))
    console.print(table)
