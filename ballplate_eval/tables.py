"""Rows to and from CSV, and the summary as people read it."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from ballplate_eval.metrics import Row

TEXT_COLUMNS = ("domain", "controller", "source")
#: A spreadsheet would run text that starts with one of these, so it gets a leading apostrophe.
_RISKY = tuple("=+-@'")


def to_csv(rows: Sequence[Row], header: bool = True) -> bytes:
    """Rows as CSV. NaN is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(rows[:1] if header else [])
    writer.writerows([_cell(value) for value in row.values()] for row in rows)
    return text.getvalue().encode()


def from_csv(path: Path) -> list[Row]:
    """The rows that :func:`to_csv` wrote."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            {key: _value(key, cell) for key, cell in row.items()} for row in csv.DictReader(file)
        ]


def _cell(value: str | float) -> str | float:
    if isinstance(value, str):
        return "'" + value if value.startswith(_RISKY) else value
    return "" if math.isnan(value) else value


def _value(column: str, cell: str) -> str | float:
    if column in TEXT_COLUMNS:
        return cell.removeprefix("'")
    return int(cell) if cell.isdigit() else float(cell or "nan")


#: Each column that people see: its heading, and for a number its factor and format.
_SHOWN = {
    "domain": ("Domain", 1, ""),
    "controller": ("Controller", 1, ""),
    "seed": ("Episode", 1, "d"),
    "source": ("From", 1, ""),
    "dropped": ("Dropped", 1, "d"),
    "drop_rate": ("Drops, %", 100, ".1f"),
    "rmse_m": ("RMSE, mm", 1000, ".1f"),
    "rmse_diff_m": ("RMSE − pid, mm", 1000, "+.1f"),
    "settled_rmse_m": ("Settled, mm", 1000, ".1f"),
    "tilt_rate_rms": ("Tilt rate, rad/s", 1, ".3f"),
    "recovery_s": ("Recovery, s", 1, ".2f"),
}


def readable(rows: Sequence[Row]) -> dict[str, list[str]]:
    """Each heading's cells, with intervals in brackets. Columns that hold nothing are left out."""
    columns = {
        _SHOWN[key][0]: [_show(row, key) for row in rows] for key in _SHOWN if key in rows[0]
    }
    return {title: cells for title, cells in columns.items() if set(cells) != {"–"}}


def _show(row: Row, key: str) -> str:
    value, (_, factor, form) = row[key], _SHOWN[key]
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return "–"
    ends = [format(factor * row[key + end], form) for end in ("_low", "_high") if key + end in row]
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
