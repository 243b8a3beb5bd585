"""Rows to and from CSV, and the summary as people read it."""

import csv
import io
import math
from collections.abc import Callable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from ballplate_eval.metrics import Row

TEXT_COLUMNS = ("domain", "controller")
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


def _shown(name: str, factor: float, form: str) -> Callable[[Row], str]:
    def show(row: Row) -> str:
        keys = [key for key in (name, f"{name}_low", f"{name}_high") if key in row]
        value, *interval = (format(factor * float(row[key]), form) for key in keys)
        if math.isnan(float(row[name])):
            return "–"
        return f"{value} [{', '.join(interval)}]" if interval else value

    return show


_COLUMNS: dict[str, Callable[[Row], str]] = {
    "Domain": lambda row: str(row["domain"]),
    "Controller": lambda row: str(row["controller"]),
    "Drops, %": _shown("drop_rate", 100, ".1f"),
    "RMSE, mm": _shown("rmse_m", 1000, ".1f"),
    "RMSE − pid, mm": _shown("rmse_diff_m", 1000, "+.1f"),
    "Settled, mm": _shown("settled_rmse_m", 1000, ".1f"),
    "Tilt rate, rad/s": _shown("tilt_rate_rms", 1, ".3f"),
    "Recovery, s": _shown("recovery_s", 1, ".2f"),
}


def readable(summary: Sequence[Row]) -> dict[str, list[str]]:
    """Each heading's cells, with intervals in brackets. Columns that hold nothing are left out."""
    columns = {title: [show(row) for row in summary] for title, show in _COLUMNS.items()}
    return {title: cells for title, cells in columns.items() if set(cells) != {"–"}}


def print_table(columns: dict[str, list[str]]) -> None:
    """Print the columns. In a narrow terminal the intervals give way, and no figure is cut."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 400
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in columns:
        text = title.lower() in TEXT_COLUMNS
        table.add_column(title, justify="left" if text else "right", overflow="fold")
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*(cell if console.width >= 130 else cell.split(" [")[0] for cell in cells))
    console.print(table)
