"""A reference from a CSV file of waypoints, joined by straight lines."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError, unknown
from ballplate_control.geometry import PlateSettings
from ballplate_control.references import SHAPES, Motion, Shape

MAX_BYTES = 10_000_000
#: The speed along waypoints that have no times, and the most that times may ask for (m/s).
DEFAULT_SPEED, MAX_SPEED = 0.08, 1.0
#: A path keeps the ball's centre this far inside the edge (m).
EDGE_MARGIN_M = 0.02
TITLE_LINES = 20

_COLUMN = re.compile(r"[#\s]*(t|time|x|y)[\s_]*[(\[]?(m|cm|mm|s|ms)?[)\]]?\s*", re.IGNORECASE)
_UNITS = {
    "t": {"": 1.0, "s": 1.0, "ms": 1e-3},
    **{axis: {"": 1.0, "m": 1.0, "cm": 1e-2, "mm": 1e-3} for axis in "xy"},
}


def find_shape(name: str, plate: PlateSettings) -> Shape:
    """A built-in reference, scaled to the plate, or the path in a ``.csv`` file."""
    if name in SHAPES:
        return SHAPES[name].fitted(plate)
    if not name.lower().endswith(".csv"):
        raise unknown("reference", name, [*SHAPES, "FILE.csv"])
    return _polyline(*read_waypoints(Path(name), plate.size_m / 2 - EDGE_MARGIN_M))


def read_waypoints(path: Path, reach_m: float) -> tuple[Array, Array]:
    """Times ``(n,)``, from zero, and points ``(n, 2)`` that are within ``reach_m`` per axis."""
    lines, columns = _read_columns(path)
    points = np.array([columns["x"], columns["y"]]).T
    for line in lines[np.abs(points).max(axis=1) > reach_m][:1]:
        raise UserError(
            f"{path}, line {line}: off the plate; x and y must be within ±{reach_m:.4g} m. "
            "For millimetres, name the columns x_mm and y_mm"
        )
    lengths = np.hypot(*np.diff(points, axis=0).T)
    if "t" not in columns:
        moved = np.append(True, lengths > 0)
        return np.append(0, lengths.cumsum())[moved] / DEFAULT_SPEED, points[moved]
    times = np.array(columns["t"]) - columns["t"][0]
    for line in lines[1:][np.diff(times) <= 0][:1]:
        raise UserError(f"{path}, line {line}: t must increase from row to row")
    for line in lines[1:][lengths > MAX_SPEED * np.diff(times)][:1]:
        raise UserError(f"{path}, line {line}: t asks for more than the limit of {MAX_SPEED} m/s")
    return times, points


def _read_columns(path: Path) -> tuple[np.ndarray, dict[str, list[float]]]:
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


def _polyline(times: Array, points: Array) -> Shape:
    """A path that ends where it began repeats; any other stays at its end."""
    corners = points[:, 0] + 1j * points[:, 1]
    velocities = np.append(np.diff(corners) / np.diff(times), 0)
    closed = len(times) > 1 and abs(corners[-1] - corners[0]) < 1e-6

    def motion(_size: Array, _period: Array, t: Array) -> Motion:
        t = t % times[-1] if closed else t
        leg = np.searchsorted(times, t, side="right") - 1
        return corners[leg] + velocities[leg] * (t - times[leg]), velocities[leg], 0j * t

    size, duration = float(np.abs(points).max()), float(times[-1])
    return Shape(motion, ((size, size), (duration, duration)))
