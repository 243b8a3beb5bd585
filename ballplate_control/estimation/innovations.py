"""What the observer's innovations say of the camera's noise, outliers, pushes and a rough plate."""

import math

import numpy as np

from ballplate_control.arrays import Array, Lanes, Mask, dot

PRIOR_NOISE_M, MIN_NOISE_M = 0.003, 0.0005
PRIOR_NOISE_SAMPLES, MAX_NOISE_SAMPLES = 2.0, 90.0
#: An innovation beyond this chi-square, and this distance, is an outlier unless the next agrees.
OUTLIER_CHI2, OUTLIER_M = 25.0, 0.008
#: Smoothed innovations beyond this chi-square mean that something pushed the ball.
#: At rest it is higher, or noise alone would pass it every few minutes and kick the ball.
PUSH_CHI2, RESTING_PUSH_CHI2, PUSH_SMOOTHING = 12.0, 32.0, 0.6
#: The disturbance's drift, in m/s² per root metre rolled: at first, at least and at most.
PRIOR_ROUGHNESS, MIN_ROUGHNESS, MAX_ROUGHNESS = 0.011, 0.0011, 0.22
#: The roughness grows while innovations agree with those of the last so many seconds.
TREND_S, ROUGHNESS_STEP, ROUGHNESS_DECAY = 0.6, 0.17, 0.02

#: The covariance of position and velocity, as if the velocity had jumped 0.15 s ago.
_PUSH = np.kron([[1, 1 / 0.15], [1 / 0.15, 1 / 0.15**2]], np.eye(2))


class Innovations:
    """Call :meth:`screen` once a tick."""

    def __init__(self, dt: float, lanes: int) -> None:
        self._dt, self._keep = dt, math.exp(-dt / TREND_S)
        #: The measurement's variance per axis, and the square of the roughness.
        self.variance, self.roughness2, self._samples, self._skipped = np.zeros((4, lanes, 1))
        self._last, self._rejected, self._smoothed, self._trend = np.zeros((4, lanes, 2))

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes."""
        self.variance[lanes], self.roughness2[lanes] = PRIOR_NOISE_M**2, PRIOR_ROUGHNESS**2
        for array in (self._samples, self._skipped, self._last, self._smoothed, self._trend):
            array[lanes] = 0.0

    @property
    def noise2(self) -> Array:
        """The variance to give the filter."""
        return np.maximum(self.variance, MIN_NOISE_M**2)

    def screen(
        self, innovation: Array, seen: Mask, covariance: Array, moving: Array
    ) -> tuple[Mask, Mask]:
        """Which measurements to use, and which of those show an ordinary step of the ball.

        It widens ``covariance``, that of position and velocity, where the ball has surprised it.
        """
        spread = 0.5 * (covariance[:, 0, :1] + covariance[:, 1, 1:2]) + self.noise2
        far = dot(innovation, innovation) > OUTLIER_CHI2 * spread + OUTLIER_M**2
        near = used = seen & ~far
        if far.any():
            used = near | self._confirmed(innovation, far, covariance)
        self._skipped = (self._skipped + seen) * ~used
        ordinary = near & (self._samples > 0)
        innovation = innovation * ordinary
        self._follow_noise(innovation, used, ordinary)
        self._follow_roughness(innovation / np.sqrt(spread), moving)
        self._notice_push(innovation, spread, covariance, moving)
        return used, ordinary

    def _confirmed(self, innovation: Array, far: Mask, covariance: Array) -> Mask:
        """A far measurement is true if the last one agrees with it, or if it is the third."""
        change, distance2 = innovation - self._rejected, dot(innovation, innovation)
        agrees = (self._skipped > 0) & (dot(change, change) < 0.6**2 * distance2)
        confirmed = far & (agrees | (self._skipped > 1))
        self._rejected = np.where(far, innovation, self._rejected)
        # The ball has jumped. Position and velocity take that up, so the rig's constants do not.
        speed2 = np.minimum(dot(change, change) / self._dt**2, 0.5**2)
        variances = confirmed * np.concatenate([distance2, distance2, speed2, speed2], axis=1)
        covariance += variances[..., None] * np.eye(4)
        return confirmed

    def _follow_noise(self, innovation: Array, used: Mask, ordinary: Mask) -> None:
        self._samples = np.minimum(self._samples + used, MAX_NOISE_SAMPLES)
        # White noise of variance s² gives E|i_k - i_(k-1)|² = 4 s² over two axes; drift cancels.
        jump, weight = innovation - self._last, ordinary / (self._samples + PRIOR_NOISE_SAMPLES)
        self.variance = self.variance + weight * (0.25 * dot(jump, jump) - self.variance)
        self._last = np.where(used, innovation, self._last)

    def _follow_roughness(self, normalised: Array, moving: Array) -> None:
        """The innovations of a filter with too little process noise are positively correlated."""
        correlation = np.minimum(np.maximum(dot(normalised, self._trend) - ROUGHNESS_DECAY, -3), 3)
        grown = self.roughness2 * np.exp(ROUGHNESS_STEP * moving * correlation)
        self.roughness2 = np.minimum(np.maximum(grown, MIN_ROUGHNESS**2), MAX_ROUGHNESS**2)
        self._trend = self._keep * self._trend + math.sqrt(1 - self._keep**2) * normalised

    def _notice_push(
        self, innovation: Array, spread: Array, covariance: Array, moving: Array
    ) -> None:
        self._smoothed = PUSH_SMOOTHING * self._smoothed + (1 - PUSH_SMOOTHING) * innovation
        offset2, shrinking = (
            dot(self._smoothed, self._smoothed),
            (1 - PUSH_SMOOTHING) / (1 + PUSH_SMOOTHING),
        )
        chi2 = RESTING_PUSH_CHI2 + (PUSH_CHI2 - RESTING_PUSH_CHI2) * moving
        ratio = offset2 / ((spread + MIN_NOISE_M**2) * (shrinking * chi2))
        if (ratio > 1).any():
            covariance += ((ratio - 1).clip(0.0, 1.0) * offset2)[..., None] * _PUSH
