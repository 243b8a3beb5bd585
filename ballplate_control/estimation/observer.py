"""The observer of ``adaptive``, ``residual`` and ``mpc``. It learns the rig while it runs.

``BallFilter`` finds the ball as the camera saw it, and ``ActuatorModel`` the arm's delay and lag.
From them it predicts the ball now, and at the time when a command sent now will begin to act.
"""

from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes
from ballplate_control.base_rig import BaseRig
from ballplate_control.estimation import ball_filter as f
from ballplate_control.estimation.actuator_model import ActuatorModel
from ballplate_control.estimation.rolling import Wobble, heading
from ballplate_control.estimation.tilt_history import TiltHistory
from ballplate_control.tick import Tick

#: The first guess of a latency that the settings do not give, and how far above it one is found.
TYPICAL_LATENCY_S, EXTRA_LATENCY_S = 0.05, 0.25

_WHOLE_AND_HALF = np.array([1.0, 0.5])


@dataclass(frozen=True)
class Estimate:
    """The observer's view. Vectors are ``(lanes, 2)``, the rest ``(lanes, 1)``, in SI units."""

    position: Array
    velocity: Array
    tilt_rate: Array
    #: The state at which a command sent now begins to act, ``delay_s`` ahead.
    next_position: Array
    next_velocity: Array
    next_tilt: Array
    #: The acceleration then from the plate's level error and shape, and its rate of change.
    slope: Array
    slope_rate: Array
    #: The acceleration from the ball's imbalance, with its time counted from then.
    wobble: Wobble
    #: Both accelerations together.
    disturbance: Array
    gain: Array
    gain_sigma: Array
    drag: Array
    delay_s: Array
    lag_s: Array
    #: The fraction of the arm's motion that a delay and a lag do not explain.
    unexplained: Array
    latency_s: Array
    latency_sigma_s: Array
    noise_m: Array
    #: How fast the disturbance drifts as the ball rolls, in m/s² per root metre.
    roughness: Array
    #: Time since the ball was first seen.
    age_s: Array


class Observer:
    """Call :meth:`step`, then :meth:`record` with the command, once a tick."""

    def __init__(self, rig: BaseRig, lanes: int) -> None:
        self._dt, self._radius = rig.control.dt, rig.ball.radius_m
        guess_s = rig.camera.latency_s or TYPICAL_LATENCY_S
        most_s = guess_s + EXTRA_LATENCY_S
        self.actuator = ActuatorModel(rig.control, lanes)
        self._history = TiltHistory(self._dt, most_s + self._dt, lanes)
        self._filter = f.BallFilter(self._dt, self._radius, (guess_s, most_s), lanes)
        self._age, self._one_tick = np.zeros((lanes, 1)), np.array([0.0, self._dt])
        self.reset()

    def reset(self, lanes: Lanes = ALL) -> None:
        """Forget the ball and the rig."""
        self.actuator.reset(lanes)
        self._history.reset(lanes)
        self._forget_ball(lanes)

    def record(self, command: Array) -> None:
        """Note the command that was sent this tick."""
        self.actuator.record(command)

    def step(self, tick: Tick) -> Estimate:
        """Take in one tick. A lost ball is forgotten, and found again wherever it is put."""
        tilt = np.where(np.isfinite(tick.tilt), tick.tilt, 0.0)
        self._history.add(tilt)
        if tick.followed is not None:
            self.actuator.amend(tick.followed)
        self.actuator.update(self._history.tilts[:, 1], tilt)
        exposed, before = self._history.at(self._filter.state[:, f.LATENCY] + self._one_tick)
        rate = (exposed - before) / self._dt
        self._filter.predict(0.5 * (exposed + before), rate)
        self._filter.correct(tick.measured, exposed, rate)
        self._age = self._age + self._dt
        lost = np.isnan(tick.position[:, 0])
        if lost.any():
            self._forget_ball(np.flatnonzero(lost))
        return self._estimate(tilt)

    def _forget_ball(self, lanes: Lanes) -> None:
        self._filter.reset(lanes)
        self._age[lanes] = 0.0

    def _estimate(self, tilt: Array) -> Estimate:
        state, delay, radius = self._filter.state.copy(), self.actuator.delay_s, self._radius
        gain, latency, drag = state[:, f.GAIN], state[:, f.LATENCY], state[:, f.DRAG]
        # First what the tilt does: since the exposure by Simpson's rule, then through the delay.
        exposed, midway = self._history.at(latency * _WHOLE_AND_HALF)
        weight, pending = gain * latency / 6, self.actuator.pending(tilt)
        velocity = state[:, f.VELOCITY] + weight * (exposed + 4 * midway + tilt)
        y = state[:, f.POSITION] + latency * (
            state[:, f.VELOCITY] + weight * (exposed + 2 * midway)
        )
        held, next_tilt = delay * gain * tilt, tilt + pending[..., 0]
        next_velocity = velocity + held + gain * pending[..., 1]
        next_y = y + delay * (velocity + 0.5 * held) + gain * pending[..., 2]
        # Then the other forces, over both times together.
        ahead = latency + delay
        curvature = (state[:, None, f.CURVATURE] @ f.CURVATURES.reshape(3, 4)).reshape(-1, 2, 2)
        seen_at = state[:, f.POSITION] - radius * exposed
        slope = state[:, f.DISTURBANCE] + (seen_at[:, None] @ curvature)[:, 0]
        slope_rate = (velocity[:, None] @ curvature)[:, 0]
        other = slope + (ahead / 3) * slope_rate - drag * heading(velocity)
        wobble = Wobble(state[:, f.IMBALANCE], velocity, radius)
        once, twice = wobble.integrals(ahead)
        wobble.advance(ahead)
        slope = slope + ahead * slope_rate
        sigma = np.sqrt(self._filter.covariance.diagonal(0, 1, 2)[:, f.RESPONSE])
        return Estimate(
            position=y + 0.5 * latency * latency * other - radius * tilt,
            velocity=velocity + latency * other,
            tilt_rate=(tilt - self._history.tilts[:, 1]) / self._dt,
            next_position=next_y + 0.5 * ahead * ahead * other + twice[:, 0] - radius * next_tilt,
            next_velocity=next_velocity + ahead * other + once[:, 0],
            next_tilt=next_tilt,
            slope=slope,
            slope_rate=slope_rate,
            wobble=wobble,
            disturbance=slope + wobble.acceleration,
            gain=gain,
            gain_sigma=sigma[:, :1],
            drag=drag,
            delay_s=delay,
            lag_s=self.actuator.lag_s,
            unexplained=self.actuator.unexplained,
            latency_s=latency,
            latency_sigma_s=sigma[:, 1:],
            noise_m=np.sqrt(self._filter.innovations.variance),
            roughness=np.sqrt(self._filter.innovations.roughness2),
            age_s=self._age,
        )
