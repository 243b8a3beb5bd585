"""A path through waypoints, joined by straight lines."""

from pathlib import Path

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.references.shapes import Motion, Shape
from ballplate_control.references.waypoint_file import read_columns

#: The speed along waypoints that have no times, and the most that times may ask for (m/s).
DEFAULT_SPEED, MAX_SPEED = 0.08, 1.0
#: A path keeps the ball's centre this far inside the edge (m).
EDGE_MARGIN_M = 0.02


def read_waypoints(path: Path, reach_m: float) -> tuple[Array, Array]:
    """Times ``(n,)``, from zero, and points ``(n, 2)`` that are within ``reach_m`` per axis."""
    lines, columns = read_columns(path)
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


def polyline(times: Array, points: Array) -> Shape:
    """A path that ends where it began repeats; any other stays at its end."""
    size, duration = float(np.abs(points).max()), float(times[-1])
    return Shape(_Legs(times, points), ((size, size), (duration, duration)))


class _Legs:
    def __init__(self, times: Array, points: Array) -> None:
        self._times, self._corners = times, points[:, 0] + 1j * points[:, 1]
        self._velocities = np.append(np.diff(self._corners) / np.diff(times), 0)
        self._closed = len(times) > 1 and abs(self._corners[-1] - self._corners[0]) < 1e-6

    def __call__(self, _size: Array, _period: Array, t: Array) -> Motion:
        t = t % self._times[-1] if self._closed else t
        leg = np.searchsorted(self._times, t, side="right") - 1
        velocity = self._velocities[leg]
        return self._corners[leg] + velocity * (t - self._times[leg]), velocity, 0j * t
