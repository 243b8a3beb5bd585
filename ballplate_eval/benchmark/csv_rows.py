"""Rows to and from CSV."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

from ballplate_eval.benchmark.metrics import Row

TEXT_COLUMNS = ("domain", "controller", "source", "policy", "gains", "path")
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
