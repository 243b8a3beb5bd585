"""The built-in paths, and a batch of lanes that follow paths.

Inside this file a point is a complex number, x + iy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballplate_control.arrays import Array
from ballplate_control.geometry import PlateSettings
from ballplate_control.tick import PREVIEW_S, Preview

Complex = NDArray[np.complexfloating[Any, Any]]
Motion = tuple[Complex, Complex, Complex]
Range = tuple[float, float]

_QUARTER_TURNS = np.array([1, 1j, -1, -1j])


@dataclass(frozen=True)
class Shape:
    """A family of paths with two parameters, each drawn uniformly per episode."""

    #: Position, velocity and acceleration, from both parameters ``(lanes, 1)`` and the times.
    motion: Callable[[Array, Array, Array], Motion]
    ranges: tuple[Range, Range]
    #: The parameters' column names in results.
    names: tuple[str, str] = ("reference_size_m", "reference_period_s")

    def draw(self, seed: int) -> Array:
        """This episode's two parameters."""
        low, high = np.transpose(self.ranges)
        return low + (high - low) * np.random.default_rng([seed, 0]).random(2)

    def fitted(self, plate: PlateSettings) -> "Shape":
        """The same family, scaled from the benchmark's plate to this one."""
        factor = plate.size_m / PlateSettings().size_m
        first, second = (
            (factor * low, factor * high) if name.endswith("_m") else (low, high)
            for name, (low, high) in zip(self.names, self.ranges, strict=True)
        )
        return replace(self, ranges=(first, second))

    def at(self, parameters: Array, times: Array) -> Array:
        """``(3, lanes, points, 2)`` for parameters ``(lanes, 2)`` and times ``(lanes, points)``."""
        motion = np.array(self.motion(parameters[:, :1], parameters[:, 1:], times), np.complex128)
        return motion[..., None].view(np.float64)


def _circle(radius: Array, period: Array, t: Array) -> Motion:
    w = 2 * np.pi / period
    point = radius * np.exp(1j * (w * t))
    return point, 1j * w * point, -(w * w) * point


def _square(half: Array, period: Array, t: Array) -> Motion:
    side, along = np.divmod(4 * t / period + 0.5, 1.0)
    outward = half * _QUARTER_TURNS[side.astype(np.intp) % 4]
    return outward * (1 + 1j * (2 * along - 1)), 8j / period * outward, 0 * outward


def _figure8(radius: Array, period: Array, t: Array) -> Motion:
    x, y = _circle(radius, period, t), _circle(radius / 2, period / 2, t)
    position, velocity, acceleration = (a.imag + 1j * b.imag for a, b in zip(x, y, strict=True))
    return position, velocity, acceleration


def _hold(x: Array, y: Array, t: Array) -> Motion:
    still = 0j * t
    return x + 1j * y + still, still, still


SHAPES = {
    "circle": Shape(_circle, ((0.03, 0.1885), (5.0, 15.0))),
    "square": Shape(_square, ((0.03, 0.15), (8.0, 16.0))),
    "figure8": Shape(_figure8, ((0.03, 0.1885), (8.0, 16.0))),
    "hold": Shape(_hold, ((-0.15, 0.15), (-0.15, 0.15)), ("reference_x_m", "reference_y_m")),
}


class References:
    """One path a lane."""

    def __init__(self, shape: Shape, seeds: Sequence[int]) -> None:
        """Every lane starts on this shape, with its seed's parameters."""
        self._shapes, self._kinds = {shape: 0}, np.zeros(len(seeds), np.intp)
        self.parameters = np.array([shape.draw(seed) for seed in seeds])

    def assign(self, lane: int, shape: Shape, seed: int) -> None:
        """Put one lane on another path."""
        self._kinds[lane] = self._shapes.setdefault(shape, len(self._shapes))
        self.parameters[lane] = shape.draw(seed)

    def preview(self, time_s: Array, ahead_s: Array = PREVIEW_S) -> Preview:
        """The reference from each lane's ``time_s`` on."""
        times = time_s[:, None] + ahead_s
        if len(self._shapes) == 1:
            return Preview(*next(iter(self._shapes)).at(self.parameters, times))
        values = np.empty((3, *times.shape, 2))
        for shape, kind in self._shapes.items():
            if len(lanes := np.flatnonzero(self._kinds == kind)):
                values[:, lanes] = shape.at(self.parameters[lanes], times[lanes])
        return Preview(*values)
