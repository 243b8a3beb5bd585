"""A model-based observer that learns the rig while it runs. The residual and the MPC use it.

With y = position + ball radius x tilt, which removes the plate's own turning, the ball obeys

    y'' = gain x tilt + disturbance - drag x v / |v|

The tilt is measured, so this is linear in the unknowns, and one Kalman filter finds them all.
"""

from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes, Mask, dot
from ballplate_control.estimation.actuator_model import ActuatorModel
from ballplate_control.tick import ControlSettings, Tick

POSITION, VELOCITY, DISTURBANCE = slice(0, 2), slice(2, 4), slice(4, 6)
GAIN, DRAG = slice(6, 7), slice(7, 8)

# Per state: x, y (m); velocity (m/s); disturbance (m/s²); gain (m/s² a radian); drag (m/s²).
PRIOR = np.array([0, 0, 0, 0, 0, 0, 6.2, 0.025])
PRIOR_SIGMA = np.array([1, 1, 0.03, 0.03, 0.05, 0.05, 2.2, 0.02])
DRIFT_PER_ROOT_S = np.array([0, 0, 0.003, 0.003, 0.006, 0.006, 0.03, 0.002])
GAIN_RANGE = (1.5, 16.0)

PRIOR_NOISE_M, MIN_NOISE_M = 0.003, 0.0007
PRIOR_NOISE_SAMPLES, MAX_NOISE_SAMPLES = 2.0, 90.0
#: Below this speed (m/s) the drag fades, as its direction is unknown.
CREEP = 0.006
#: Smoothed innovations beyond this chi-square mean that something pushed the ball.
SURPRISE = 11.0
SMOOTHING = 0.6


def heading(velocity: Array) -> Array:
    """The direction of motion, fading to zero at rest."""
    return velocity / np.sqrt(dot(velocity, velocity) + CREEP**2)


@dataclass(frozen=True)
class Estimate:
    """The observer's view. Vectors are ``(lanes, 2)``, the rest ``(lanes, 1)``, in SI units."""

    position: Array
    velocity: Array
    #: The state at which a command sent now begins to act, ``delay_s`` ahead.
    next_position: Array
    next_velocity: Array
    next_tilt: Array
    disturbance: Array
    gain: Array
    gain_sigma: Array
    drag: Array
    delay_s: Array
    lag_s: Array
    noise_m: Array
    #: Time since the ball was first seen.
    age_s: Array


class Observer:
    """Call :meth:`step`, then :meth:`record` with the command, once a tick."""

    def __init__(self, control: ControlSettings, ball_radius_m: float, lanes: int) -> None:
        self.actuator = ActuatorModel(control, lanes)
        self._dt, self._radius = control.dt, ball_radius_m
        self._state, self._covariance = np.zeros((lanes, 8)), np.zeros((lanes, 8, 8))
        self._tilt, self._innovation, self._smoothed = np.zeros((3, lanes, 2))
        self._variance, self._samples, self._age = np.zeros((3, lanes, 1))
        #: How an acceleration moves position and velocity in one tick.
        self._kick = np.kron([[self._dt**2 / 2], [self._dt]], np.eye(2))
        self._transition = np.tile(np.eye(8), (lanes, 1, 1))
        self._transition[:, POSITION, VELOCITY] = self._dt * np.eye(2)
        self._transition[:, :4, DISTURBANCE] = self._kick
        self._drift = np.diag(DRIFT_PER_ROOT_S**2 * self._dt)
        self.reset()

    def reset(self, lanes: Lanes = ALL) -> None:
        """Forget the ball and the rig."""
        self.actuator.reset(lanes)
        self._tilt[lanes] = np.nan
        self._forget_ball(lanes)

    def record(self, command: Array) -> None:
        """Note the command that was sent this tick."""
        self.actuator.record(command)

    def step(self, tick: Tick) -> Estimate:
        """Take in one tick. A lost ball is forgotten, and found again wherever it is put."""
        tilt = np.where(np.isfinite(tick.tilt), tick.tilt, 0.0)
        previous = np.where(np.isnan(self._tilt), tilt, self._tilt)
        self._tilt = tilt
        self.actuator.update(previous, tilt)
        self._predict(0.5 * (previous + tilt))
        self._correct(tick.measured + self._radius * tilt)
        self._age = self._age + self._dt
        lost = np.isnan(tick.position[:, 0])
        if lost.any():
            self._forget_ball(np.flatnonzero(lost))
        return self._estimate(tilt)

    def _forget_ball(self, lanes: Lanes) -> None:
        self._state[lanes], self._covariance[lanes] = PRIOR, np.diag(PRIOR_SIGMA**2)
        self._variance[lanes] = PRIOR_NOISE_M**2
        for array in (self._innovation, self._smoothed, self._samples, self._age):
            array[lanes] = 0.0

    def _predict(self, tilt: Array) -> None:
        transition = self._transition
        inputs = np.stack([tilt, -heading(self._state[:, VELOCITY])], axis=2)
        transition[:, :4, 6:] = self._kick @ inputs
        self._state = (transition @ self._state[..., None])[..., 0]
        self._covariance = transition @ self._covariance @ transition.swapaxes(1, 2) + self._drift

    def _correct(self, measured: Array) -> None:
        seen = np.isfinite(measured[:, :1] + measured[:, 1:])
        innovation = np.where(seen, measured - self._state[:, POSITION], 0.0)
        self._adapt(innovation, seen)
        variance = np.maximum(self._variance, MIN_NOISE_M**2)
        innovation = innovation + self._state[:, POSITION]
        for axis in (0, 1):
            column = self._covariance[:, axis]
            gain = column * (seen / (column[:, axis, None] + variance))
            self._state += gain * (innovation[:, axis, None] - self._state[:, axis, None])
            self._covariance -= np.einsum("li,lj->lij", gain, column)
        self._state[:, GAIN] = self._state[:, GAIN].clip(*GAIN_RANGE)
        self._state[:, DRAG] = np.maximum(self._state[:, DRAG], 0.0)

    def _adapt(self, innovation: Array, seen: Mask) -> None:
        """Follow the camera's noise, and loosen the filter when the ball does the unexpected."""
        counted = seen & (self._samples > 0)
        innovation = innovation * counted
        self._samples = np.minimum(self._samples + seen, MAX_NOISE_SAMPLES)
        # White noise of variance s² gives E|i_k - i_(k-1)|² = 4 s² over two axes; drift cancels.
        jump = innovation - self._innovation
        weight = counted / (self._samples + PRIOR_NOISE_SAMPLES)
        self._variance = self._variance + weight * (0.25 * dot(jump, jump) - self._variance)
        self._innovation = np.where(seen, innovation, self._innovation)

        self._smoothed = SMOOTHING * self._smoothed + (1 - SMOOTHING) * innovation
        offset2 = dot(self._smoothed, self._smoothed)
        spread = self._covariance[:, 0, :1] + self._variance + MIN_NOISE_M**2
        chi2 = offset2 / spread * ((1 + SMOOTHING) / (1 - SMOOTHING))
        excess = (chi2 / SURPRISE - 1).clip(0.0, 1.0) * offset2
        if excess.any():
            # As if the velocity had jumped 0.15 s ago.
            push = np.kron([[1.0], [1 / 0.15]], np.eye(2))
            self._covariance[:, :4, :4] += excess[..., None] * (push @ push.T)

    def _estimate(self, tilt: Array) -> Estimate:
        state, delay = self._state, self.actuator.delay_s
        position, velocity, gain = state[:, POSITION], state[:, VELOCITY], state[:, GAIN]
        acceleration = gain * tilt + state[:, DISTURBANCE] - state[:, DRAG] * heading(velocity)
        pending = self.actuator.pending(tilt)
        next_tilt = tilt + pending[..., 0]
        coasted = position + delay * (velocity + 0.5 * delay * acceleration)
        return Estimate(
            position=position - self._radius * tilt,
            velocity=velocity,
            next_position=coasted + gain * pending[..., 2] - self._radius * next_tilt,
            next_velocity=velocity + delay * acceleration + gain * pending[..., 1],
            next_tilt=next_tilt,
            disturbance=state[:, DISTURBANCE],
            gain=gain,
            gain_sigma=np.sqrt(self._covariance[:, 6, GAIN]),
            drag=state[:, DRAG],
            delay_s=delay,
            lag_s=self.actuator.lag_s,
            noise_m=np.sqrt(self._variance),
            age_s=self._age,
        )
