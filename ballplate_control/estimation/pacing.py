"""Turns a real camera's uneven stream of images into even ticks."""

import math

#: An image is due this fraction of a tick after the last one that was used.
DUE = 0.75
#: Without an image, a tick is made up this fraction of a tick late.
GRACE = 0.6


class Pacer:
    """Times are in seconds: ``now`` on a steady clock, ``stamp`` on the camera's own.

    A camera's stamps may be far off, repeat or go back, but their differences are mostly good.
    """

    def __init__(self, dt: float) -> None:
        self._dt = dt
        #: When to call :meth:`coast` unless an image has been used by then.
        self.deadline = math.inf
        #: How many images in a row had the stamp of the one before.
        self.repeats = 0
        self._coasting = False
        self._last_stamp = self._tick_stamp = self._due_stamp = self._tick_time = math.nan

    def offer(self, now: float, stamp: float) -> float | None:
        """The time since the last tick, if this image starts one."""
        previous, self._last_stamp = self._last_stamp, stamp
        self.repeats = self.repeats + 1 if stamp == previous else 0
        if self.repeats:
            return None
        if not stamp > previous:
            # The first image, or the camera's clock went back: only arrival times can pace it.
            self._tick_stamp = self._due_stamp = math.nan
            if now - self._tick_time < DUE * self._dt:
                return None
        if stamp < self._due_stamp:
            return None
        by_stamp = stamp - self._tick_stamp
        elapsed = by_stamp if 0.25 * self._dt < by_stamp < 3 * self._dt else self._elapsed(now)
        self._due_stamp = max(stamp + DUE * self._dt, self._due_stamp + 0.95 * self._dt)
        self._tick_stamp, self._tick_time, self._coasting = stamp, now, False
        self.deadline = now + (1 + GRACE) * self._dt
        return elapsed

    def coast(self, now: float) -> float:
        """Make a tick without an image. It takes the late image's place."""
        self._tick_stamp += self._dt
        # Only one image is ignored, or a camera whose latency has risen would be shut out.
        self._due_stamp += 0.0 if self._coasting else self._dt
        self._coasting = True
        self._tick_time, self.deadline = now, max(self.deadline, now - GRACE * self._dt) + self._dt
        return self._dt

    def _elapsed(self, now: float) -> float:
        elapsed = now - self._tick_time
        return self._dt if math.isnan(elapsed) else min(max(elapsed, 0.25 * self._dt), 3 * self._dt)
