"""Reading a CSV file of waypoints, as people save it."""

import csv
import math
import re
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from ballplate_control.errors import UserError, unknown

MAX_BYTES = 10_000_000
TITLE_LINES, MAX_COLUMNS = 20, 1000

_LENGTHS = {"(m|met(er|re)s?)?": 1.0, "cm|centimet(er|re)s?": 1e-2, "mm|millimet(er|re)s?": 1e-3}
_TIMES = {
    "s|secs?|seconds?": 1.0,
    "ms|msecs?|millis|milliseconds?": 1e-3,
    "[uµμ]s|usecs?|microseconds?": 1e-6,
    "ns|nsecs?|nanosecs?|nanoseconds?": 1e-9,
}
#: Each column's titles without their punctuation, and the unit of each. A stamp may have any unit,
#: so it must name one.
_TITLES = [
    *((axis, f"{axis}(in)?({unit})", size) for axis in "xy" for unit, size in _LENGTHS.items()),
    *(
        ("t", f"(t|time|elapsed|elapsedtime|timefromstart|timestamp|stamp|)(in)?({u})", s)
        for u, s in _TIMES.items()
    ),
    ("t", "t|times?|elapsed|elapsedtime|timefromstart", 1.0),
]
#: These cannot be the time, whatever they hold.
_HARMLESS = r"(z|height)([cm]?m)?|i|id|index|n|no|nr|number|(way)?point|unnamed\d*|found"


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
    fields, lines = _fields(path, header, rows), []
    # `ballplate track` leaves the position empty where it found no ball.
    found = [index for index, title in enumerate(header) if _plain(title) == "found"]
    columns: dict[str, list[float]] = {name: [] for name in fields}
    for line, row in enumerate(rows, start + 2):
        if not "".join(row).strip() or row[0].startswith("# "):
            continue
        if "".join(row[len(header) :]).strip():
            raise UserError(
                f"{path}, line {line}: more values than columns. With decimal commas, "
                "separate the columns by semicolons"
            )
        if found and "".join(row[found[0] : found[0] + 1]).strip() == "0":
            continue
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
            if len(header) <= MAX_COLUMNS and {"x", "y"} <= {
                _meaning(title)[0] for title in header
            }:
                return start, delimiter, header
    raise UserError(f"{path}: no header with the columns x and y, and optionally t")


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _meaning(title: str) -> tuple[str, float]:
    """A column's name and unit; an empty name if it is none of the three."""
    plain = _plain(title)
    return next(
        ((name, size) for name, form, size in _TITLES if re.fullmatch(form, plain)), ("", 0)
    )


def _fields(path: Path, header: list[str], rows: list[list[str]]) -> dict[str, tuple[int, float]]:
    """The index and unit of each column. Without t, another column of numbers may be t misspelt."""
    fields: dict[str, tuple[int, float]] = {}
    doubtful = []
    for index, title in enumerate(header):
        name, unit = _meaning(title)
        if name in fields:
            raise UserError(f"{path}: duplicate column {title!r}")
        if name:
            fields[name] = index, unit
        elif _plain(title) and not re.fullmatch(_HARMLESS, _plain(title)):
            cells = ("".join(row[index : index + 1]) for row in rows[:100])
            doubtful += [title] * any(re.match(r"\s*[-+.,]*\d", cell) for cell in cells)
    if doubtful and "t" not in fields:
        likely = max(doubtful, key=lambda each: SequenceMatcher(None, _plain(each), "time").ratio())
        problem = unknown("column", likely, ["t_s", "t_ms", "x_m", "y_m", "x_mm", "y_mm"])
        raise UserError(f"{path}: {problem}. If it is the time, rename it; if not, remove it")
    return fields


def _number(cell: str, place: str) -> float:
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"{place} should be a finite number, got {cell[:30]!r}")
    return value
