"""Reading a CSV file of waypoints, as people save it."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from ballplate_control.errors import UserError, unknown

MAX_BYTES = 10_000_000
TITLE_LINES = 20

_COLUMN = re.compile(r"[#\s]*(t|time|x|y)[\s_]*[(\[]?(m|cm|mm|s|ms)?[)\]]?\s*", re.IGNORECASE)
_UNITS = {
    "t": {"": 1.0, "s": 1.0, "ms": 1e-3},
    **{axis: {"": 1.0, "m": 1.0, "cm": 1e-2, "mm": 1e-3} for axis in "xy"},
}


def read_columns(path: Path) -> tuple[np.ndarray, dict[str, list[float]]]:
    """Each waypoint's line number, and the t, x and y columns in SI units."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig").splitlines()
        start, delimiter, header = _find_header(path, text)
        rows = list(csv.reader(text[start + 1 :], delimiter=delimiter, skipinitialspace=True))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error):
        raise UserError(f"{path}: not CSV text; save it as UTF-8") from None
    fields, lines = _fields(path, header), []
    columns: dict[str, list[float]] = {name: [] for name in fields}
    for line, row in enumerate(rows, start + 2):
        if not "".join(row).strip() or row[0].startswith("# "):
            continue
        if "".join(row[len(header) :]).strip():
            raise UserError(
                f"{path}, line {line}: more values than columns. With decimal commas, "
                "separate the columns by semicolons"
            )
        lines.append(line)
        for name, (index, unit) in fields.items():
            cell = "".join(row[index : index + 1])
            columns[name].append(unit * _number(cell, f"{path}, line {line}: {name}"))
    if not lines:
        raise UserError(f"{path}: no waypoints below the header")
    return np.array(lines), columns


def _find_header(path: Path, text: list[str]) -> tuple[int, str, list[str]]:
    for start, line in enumerate(text[:TITLE_LINES]):
        for delimiter in ",;\t":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = {match[1].lower() for match in map(_COLUMN.fullmatch, header) if match}
            if {"x", "y"} <= names:
                return start, delimiter, header
    raise UserError(f"{path}: no header with the columns x and y, and optionally t")


def _fields(path: Path, header: list[str]) -> dict[str, tuple[int, float]]:
    """The index and unit of each column. Without t, another column may be t misspelt."""
    fields: dict[str, tuple[int, float]] = {}
    others = []
    for index, title in enumerate(header):
        if not title.strip():
            continue
        match = _COLUMN.fullmatch(title)
        name, unit = (match[1][0].lower(), (match[2] or "").lower()) if match else ("", "")
        if unit not in _UNITS.get(name, ()):
            others.append(title)
        elif name in fields:
            raise UserError(f"{path}: duplicate column {title!r}")
        else:
            fields[name] = index, _UNITS[name][unit]
    if others and len(fields) < 3:
        valid = ["t_s", "x_m", "y_m", "x_mm", "y_mm"]
        raise UserError(f"{path}: {unknown('column', others[0], valid)}")
    return fields


def _number(cell: str, place: str) -> float:
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"{place} should be a finite number, got {cell[:30]!r}")
    return value
