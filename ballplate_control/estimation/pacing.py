"""Turns any camera's stream of images into ticks at the control rate.

If the camera's rate is a multiple of that, an image starts each tick, which is quickest. If not,
the clock starts it, and it takes the newest image.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

#: Without an image, a tick is made up this fraction of a tick late.
GRACE = 0.6
#: Images start the ticks once the rates agree to this fraction, and until they differ by this one.
LOCK, UNLOCK = 0.008, 0.015
#: The camera's rate is judged on at most this many images, after each so many seconds.
WINDOW, JUDGE_S = 120, 0.5


@dataclass(frozen=True)
class Beat:
    """One tick."""

    elapsed_s: float
    #: Whether it takes the last image that :meth:`Pacer.offer` accepted.
    has_image: bool = False
    #: How much older that image is than a tick's image is on average.
    extra_age_s: float = 0.0


class Pacer:
    """Times are in seconds: ``now`` on a steady clock, ``stamp`` on the camera's own.

    A camera's stamps may be far off, repeat or go back, but their differences are mostly good.
    """

    def __init__(self, dt: float) -> None:
        self._dt = self._period = dt
        #: When to call :meth:`tick`.
        self.deadline = math.inf
        #: How many images in a row had the stamp of the one before.
        self.repeats = 0
        self._locked, self._waiting, self._coasting = True, False, False
        self._stamps: deque[float] = deque(maxlen=WINDOW)
        #: The mean of arrival minus stamp.
        self._offset = 0.0
        #: The stamp that the next tick's image should have.
        self._due_stamp = math.nan
        self._tick_stamp = self._tick_time = self._judged = math.nan

    def offer(self, now: float, stamp: float) -> bool:
        """Whether the next tick is to take this image."""
        previous = self._stamps[-1] if self._stamps else math.nan
        self.repeats = self.repeats + 1 if stamp == previous else 0
        if self.repeats:
            return False
        if not 0 < stamp - previous < 1:
            # The first image, or the camera's clock jumped: only arrival times can pace it.
            self._stamps.clear()
            self._judged, self._tick_stamp = now, math.nan
            self._due_stamp = stamp + self._dt * (now - self._tick_time < 0.75 * self._dt)
        self._stamps.append(stamp)
        self._offset += (now - stamp - self._offset) / len(self._stamps)
        if 1 < len(self._stamps) <= 4:
            self._period = (stamp - self._stamps[0]) / (len(self._stamps) - 1)
        elif now - self._judged > JUDGE_S:
            self._judge(now)
        if self._locked and stamp < self._due_stamp - self._period / 2:
            return False
        self._waiting, self.deadline = True, now if self._locked else self.deadline
        return True

    def tick(self, now: float) -> Beat:
        """Make the tick that is due."""
        dt, has_image, self._waiting = self._dt, self._waiting, False
        if has_image and self._locked:
            return self._on_image(now)
        late = now - self.deadline
        # Short hold-ups are caught up with, so that the rate holds.
        self._tick_time, self.deadline = now, max(self.deadline, now - GRACE * dt) + dt
        if self._locked:
            self._tick_stamp += dt
            # Only one image is ignored, or a camera whose latency has risen would be shut out.
            self._due_stamp += 0.0 if self._coasting else dt
            self._coasting = True
            return Beat(dt)
        age_s = now - self._stamps[-1] - self._offset - min(self._period, dt) / 2
        return Beat(
            dt + min(max(late - GRACE * dt, 0.0), 2 * dt), has_image, min(max(age_s, -dt), dt)
        )

    def _on_image(self, now: float) -> Beat:
        dt, stamp = self._dt, self._stamps[-1]
        elapsed = stamp - self._tick_stamp
        if not 0.25 * dt < elapsed < 3 * dt:
            elapsed = now - self._tick_time
            elapsed = dt if math.isnan(elapsed) else min(max(elapsed, 0.25 * dt), 3 * dt)
        late = stamp - self._due_stamp
        in_step = late < dt - self._period / 2
        self._due_stamp += dt + (min(max(late, -UNLOCK * dt), UNLOCK * dt) if in_step else late)
        self._tick_stamp, self._tick_time, self._coasting = stamp, now, False
        self.deadline = now + (1 + GRACE) * dt
        return Beat(elapsed, has_image=True)

    def _judge(self, now: float) -> None:
        gaps = np.diff(self._stamps)
        frames = np.rint(gaps / np.median(gaps)).clip(1)
        self._judged, self._period = now, float(gaps.sum() / frames.sum())
        ratio = self._dt / self._period
        locked = bool(
            abs(ratio / max(round(ratio), 1) - 1) < (UNLOCK if self._locked else LOCK)
            and np.mean(frames > 1) < (0.25 if self._locked else 0.1)
        )
        if locked and not self._locked:
            self._due_stamp, self._tick_stamp = self.deadline - self._offset, math.nan
            self.deadline += GRACE * self._dt
        elif self._locked and not locked:
            self.deadline = self._tick_time + self._dt
        self._locked = locked
