"""A rig's measurements, cleaned of outliers and noise."""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.ndimage import median_filter

from ballplate_control.arrays import Array, Mask
from ballplate_control.rig import Rig
from ballplate_eval.bags.recording import Segment

#: A spline needs this many measurements.
FEWEST = 5
#: The power (m²/s³) of the acceleration that the tilt does not explain. It sets the smoothing.
ROUGHNESS = 5e-4
#: An outlier is this many sigmas, and at least this far (m), from the smoothed path.
OUTLIER_SIGMAS, OUTLIER_M = 5.0, 0.01


class BallPath:
    """A segment's first lane. Its times are the pictures', so the ball was there a latency ago."""

    def __init__(self, rig: Rig, segment: Segment) -> None:
        self._radius, self._tick_times = rig.ball.radius_m, segment.times
        self._tilt, self.measured = segment.trace.tilt[:, 0], segment.trace.measured[:, 0]
        # A tick is stamped when its picture arrives. The pictures themselves are evenly spaced.
        even = rig.control.dt * np.arange(len(segment.times))
        times = even + median_filter(segment.times - even, 15, mode="nearest")
        self.times: Array = np.maximum.accumulate(times - even / 4) + even / 4
        self.seen: Mask = np.isfinite(self.measured.sum(axis=1))
        #: The measurements that are no outliers, and their sigma.
        self.good, self.noise_m = self.seen, 0.002

    def tilt(self, times: Array) -> Array:
        """The plate's tilt, from the joints."""
        return interpolated(self._tilt, self._tick_times, times)

    def smooth(self, gain: float, latency_s: float) -> CubicSpline:
        """The ball's position over time. It needs ``FEWEST`` measurements."""
        times, exposed = self.times, self.tilt(self.times - latency_s)
        # Quick changes come from the tilt; only the rest is smoothed out of the noise.
        driven = twice_integrated(gain * exposed, times) - self._radius * exposed
        rest = self.measured - driven
        for _ in range(2):
            weight, good = max(self.noise_m, 2e-4) ** 2 / ROUGHNESS, self.good
            splines = [make_smoothing_spline(times[good], y, lam=weight) for y in rest[good].T]
            fitted = np.column_stack([spline(times) for spline in splines])
            misses = (rest - fitted)[self.seen]
            # The median of a two-dimensional miss is 1.18 sigma, and the spline takes 6 % of it.
            self.noise_m = float(np.median(np.linalg.norm(misses, axis=1))) / 1.11
            # An outlier stands alone. Several misses in a row are real, as after a push.
            spikes = misses - median_filter(misses, (5, 1), mode="mirror")
            usual = np.linalg.norm(spikes, axis=1) < max(OUTLIER_SIGMAS * self.noise_m, OUTLIER_M)
            if usual.sum() >= FEWEST:
                self.good = self.seen.copy()
                self.good[self.seen] = usual
        return CubicSpline(times, fitted + driven)


def interpolated(values: Array, times: Array, at: Array) -> Array:
    """Rows ``(n, 2)`` at other times."""
    return np.column_stack([np.interp(at, times, column) for column in values.T])


def twice_integrated(values: Array, times: Array) -> Array:
    """Along the first axis, from rest at zero."""
    once = cumulative_trapezoid(values, times, axis=0, initial=0)
    return cumulative_trapezoid(once, times, axis=0, initial=0)
