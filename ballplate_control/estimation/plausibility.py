"""Notices measurements that cannot be a ball on the plate, so that none holds the plate tilted."""

import math

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.geometry import PlateSettings

#: How far past the edge (m) noise, or a ball that is falling, may be measured.
BEYOND_EDGE_M = 0.1
#: In a wrong unit a ball near the centre passes, so one that was ten sides away is doubted a while.
FAR_SIDES, DOUBT_S = 10, 1.0
#: The least acceleration per radian (m/s²), and the longest camera latency, that are assumed.
LEAST_GAIN, LATENCY_S = 2.5, 0.3


class Standstill:
    """Whether a position stays within ``radius_m`` while the tilt would roll it ``distance_m``.

    A level error and friction can hold a ball still at a tilt of up to ``held_rad``.
    """

    def __init__(self, radius_m: float, held_rad: float, distance_m: float) -> None:
        self._radius, self._held, self._distance = radius_m, held_rad, distance_m
        self._anchor, self._stuck = complex(math.inf), False
        self._time = self._tilted_s = 0.0
        self._impulse = 0j

    def update(self, now: float, ball: complex, tilt: complex) -> bool:
        """Once true, it stays so until the position moves."""
        dt, self._time = min(now - self._time, LATENCY_S), now
        moved = abs(ball - self._anchor) > self._radius
        if moved:
            self._anchor, self._stuck = ball, False
        if moved or not abs(tilt) > self._held:
            self._tilted_s, self._impulse = 0.0, 0j
        elif dt > 0:
            self._tilted_s += dt
            self._impulse += dt * tilt * (1 - self._held / abs(tilt))
            acceleration = LEAST_GAIN * abs(self._impulse) / self._tilted_s
            rolled = 0.5 * acceleration * max(self._tilted_s - LATENCY_S, 0.0) ** 2
            self._stuck |= rolled > self._distance
        return self._stuck


class Plausibility:
    """Of one lane's measurements. Times are seconds on a steady clock."""

    def __init__(self, plate: PlateSettings) -> None:
        self._side_m, self._far_time = plate.size_m, -math.inf
        self._identical, self._nearby = Standstill(0.0, 0.025, 0.005), Standstill(0.01, 0.05, 0.1)
        #: Why the last position that was given is no ball; empty if it is one.
        self.problem = ""

    def accepts(self, now: float, measured: Array, tilt: Array | None) -> bool:
        """Whether a position ``(2,)`` is the ball's, given the plate's tilt if that is known."""
        if not np.isfinite(measured).all():
            return False
        reach = float(np.abs(measured).max())
        if reach > FAR_SIDES * self._side_m:
            self._far_time = now
        if reach > self._side_m / 2 + BEYOND_EDGE_M or now - self._far_time < DOUBT_S:
            self.problem = "its position is off the plate; give metres from the plate's centre"
            return False
        ball, slope = complex(*measured), 0j if tilt is None else complex(*tilt)
        stuck = [each.update(now, ball, slope) for each in (self._identical, self._nearby)]
        self.problem = "its position stands still on a tilted plate; check the tracker" * any(stuck)
        return not self.problem
