"""An extended Kalman filter for the ball and the rig's constants, at the time of each picture.

With y = position + ball radius x tilt, which removes the plate's own turning, the ball obeys

    y'' = gain x tilt(t - latency) + disturbance + curvature . position + imbalance - drag x v / |v|

The tilt is measured. The imbalance turns with the ball, and the disturbance drifts as it rolls.
"""

import math

import numpy as np

from ballplate_control.arrays import Array, Lanes, Mask, dot
from ballplate_control.estimation.innovations import Innovations
from ballplate_control.estimation.rolling import heading
from ballplate_control.geometry import rotation_from_tilt

POSITION, VELOCITY, DISTURBANCE, IMBALANCE = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 9)
CURVATURE, DRAG, GAIN, LATENCY = slice(9, 12), slice(12, 13), slice(13, 14), slice(14, 15)
#: The rig's constants, and those of them that only a quick tilt tells apart from the others.
CONSTANTS, RESPONSE = slice(6, 15), slice(13, 15)

# In order: m; m/s; m/s²; m/s²; 1/s² for a dome and two saddles; m/s²; m/s² a radian; s.
PRIOR = np.array([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.025, 6.2, 0.0])
PRIOR_SIGMA = np.array(
    [1, 1, 0.05, 0.05, 0.05, 0.05, *[0.02] * 3, 0.25, 0.07, 0.07, 0.025, 2.2, 0.07]
)
DRIFT_PER_ROOT_S = np.array([0, 0, 1, 1, 0.5, 0.5, *[0.5] * 3, *[3] * 3, 1, 50, 5]) / 1000
#: Further drift. The velocity's is a fraction of the acceleration, per root second. The imbalance's
#: is a fraction of itself, per root metre. At rest, the disturbance stands in for static friction.
ACCELERATION_DRIFT, IMBALANCE_DRIFT, RESTING_DRIFT = 0.025, 0.29, 0.005
GAIN_RANGE = (1.5, 16.0)
#: The ball counts as moving once it has gone this far in about a second, beyond the noise (m).
MOVED_M = 0.002
#: A tilt this quick (rad/s) shows the gain and the latency. They are learnt for this long after it.
QUICK_RAD_S, LEARNING_S = 0.2, 15.0
#: k in k (position . rate) rate, by which a turning plate flings a hollow ball outwards.
FLING = 0.6

#: The dome's and the saddles' 2 x 2 matrices.
CURVATURES = np.array([[[1.0, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]]])
_BY_POSITION = CURVATURES.transpose(2, 1, 0).reshape(2, 6)
_SIZE, _FLAT, _EYE = len(PRIOR), np.eye(3)[:2], np.eye(2)
_ADJUGATE_SIGNS = np.array([[1.0, -1], [-1, 1]])


class BallFilter:
    """Call :meth:`predict`, then :meth:`correct`, once a tick.

    A ball at rest says nothing of the rig, since friction holds it whatever the tilt. On a steady
    path the gain and the latency cannot be told from the plate's shape and the drag. Learning from
    either would let the constants wander, so their corrections are scaled down then.
    """

    def __init__(
        self, dt: float, radius_m: float, latencies_s: tuple[float, float], lanes: int
    ) -> None:
        """``latencies_s`` are the first guess and the most."""
        self._dt, self._radius, self._prior = dt, radius_m, PRIOR.copy()
        self._prior[LATENCY] = latencies_s[0]
        self._lowest = np.array([0.0, GAIN_RANGE[0], 0.0])
        self._highest = np.array([1.0, GAIN_RANGE[1], latencies_s[1]])
        self.state, self.covariance = np.zeros((lanes, _SIZE)), np.zeros((lanes, _SIZE, _SIZE))
        self.innovations = Innovations(dt, lanes)
        #: The last correction of the position, and the way that the ball has come of late.
        self._shift, self._travel = np.zeros((2, lanes, 2))
        self._moving, self._learning = np.zeros((2, lanes, 1))
        #: The acceleration's derivatives by the states.
        self._jacobian = np.zeros((lanes, 2, _SIZE))
        self._jacobian[..., DISTURBANCE] = _EYE
        self._transition = np.tile(np.eye(_SIZE), (lanes, 1, 1))
        self._transition[:, POSITION, VELOCITY] = dt * _EYE
        self._drift = dt * DRIFT_PER_ROOT_S**2

    def reset(self, lanes: Lanes) -> None:
        """Forget the ball and the rig."""
        self.state[lanes], self.covariance[lanes] = self._prior, np.diag(PRIOR_SIGMA**2)
        self._shift[lanes], self._travel[lanes], self._learning[lanes] = 0.0, 0.0, 1.0
        self.innovations.reset(lanes)

    def predict(self, tilt: Array, rate: Array) -> None:
        """Advance a tick, over which the plate had this mean tilt and rate."""
        state, dt, jacobian = self.state, self._dt, self._jacobian
        velocity = state[:, VELOCITY]
        rolled = dt * velocity + self._shift
        turn = rotation_from_tilt(rolled / self._radius)
        position = state[:, POSITION] - self._radius * tilt + (dt / 2) * velocity
        jacobian[..., IMBALANCE] = 0.5 * (turn[:, :2] + _FLAT)
        jacobian[..., CURVATURE] = (position[:, None] @ _BY_POSITION).reshape(-1, 2, 3)
        jacobian[..., DRAG.start], jacobian[..., GAIN.start] = -heading(velocity), tilt
        jacobian[..., LATENCY.start] = -state[:, GAIN] * rate
        acceleration = (jacobian[..., :-1] @ state[:, :-1, None])[..., 0]
        acceleration += FLING * dot(position, rate) * rate

        transition = self._transition
        transition[:, POSITION, 4:] = (dt * dt / 2) * jacobian[..., 4:]
        transition[:, VELOCITY, 4:], transition[:, IMBALANCE, IMBALANCE] = (
            dt * jacobian[..., 4:],
            turn,
        )
        self.covariance = transition @ self.covariance @ transition.swapaxes(1, 2)
        self._add_drift(acceleration, self._note_motion(rolled, rate))
        state[:, POSITION] += dt * (velocity + (dt / 2) * acceleration)
        state[:, VELOCITY] += dt * acceleration
        state[:, IMBALANCE] = (turn @ state[:, IMBALANCE, None])[..., 0]

    def correct(self, measured: Array, tilt: Array, rate: Array) -> None:
        """Take a raw position, or NaN, with the plate's tilt and rate at its exposure."""
        state, covariance = self.state, self.covariance
        seen: Mask = np.isfinite(measured[:, :1] + measured[:, 1:])
        innovation = np.where(seen, measured + self._radius * tilt - state[:, POSITION], 0.0)
        used, ordinary = self.innovations.screen(
            innovation, seen, covariance[:, :4, :4], self._moving
        )
        # K = P Hᵀ / (H P Hᵀ + R), where H picks the position, and radius x rate of the latency
        lever = (self._radius * rate)[:, None]
        rows = covariance[:, POSITION] + lever.swapaxes(1, 2) * covariance[:, LATENCY]
        columns = covariance[..., POSITION] + covariance[..., LATENCY] * lever
        spread = rows[..., POSITION] + rows[..., LATENCY] * lever
        spread += self.innovations.noise2[..., None] * _EYE
        determinant = spread[:, 0, :1] * spread[:, 1, 1:] - spread[:, 0, 1:] * spread[:, 1, :1]
        adjugate = spread[:, ::-1, ::-1].swapaxes(1, 2) * _ADJUGATE_SIGNS
        gain = columns @ (adjugate * (used / determinant)[..., None])
        # A partial update: a state keeps the fraction h of its old value, and P the fraction h hᵀ.
        held = np.zeros_like(state)
        held[:, CONSTANTS], held[:, RESPONSE] = 1 - self._moving, 1 - self._moving * self._learning
        change = (gain @ innovation[..., None])[..., 0] * (1 - held)
        held = held[..., None]
        covariance -= np.concatenate([gain, held * gain], 2) @ np.concatenate(
            [rows, rows * -held.swapaxes(1, 2)], 1
        )
        state += change
        state[:, -3:] = np.minimum(np.maximum(state[:, -3:], self._lowest), self._highest)
        self._shift = change[:, POSITION] * ordinary

    def _note_motion(self, rolled: Array, rate: Array) -> Array:
        """Update how surely the ball moves, from 0 to 1. Gives the same for a quick tilt."""
        self._travel = math.exp(-self._dt) * self._travel + rolled
        quick = np.square(dot(rate, rate) / QUICK_RAD_S**2)
        noise2 = MOVED_M**2 + 6 * self.innovations.variance
        moving = np.square(dot(self._travel, self._travel) / noise2) + quick
        self._moving, quick = moving / (1 + moving), quick / (1 + quick)
        faded = self._learning * (1 - (self._dt / LEARNING_S) * self._moving)
        self._learning = np.maximum(faded, quick)
        return quick

    def _add_drift(self, acceleration: Array, quick: Array) -> None:
        velocity, imbalance = self.state[:, VELOCITY], self.state[:, IMBALANCE]
        dt, drift = self._dt, self._drift * self._moving
        distance = dt * np.sqrt(dot(velocity, velocity))
        drift[:, VELOCITY] = self._drift[2] + (dt * ACCELERATION_DRIFT**2) * dot(
            acceleration, acceleration
        )
        resting = (dt * RESTING_DRIFT**2) * (1 - self._moving)
        drift[:, DISTURBANCE] = self._drift[4] + resting + self.innovations.roughness2 * distance
        drift[:, IMBALANCE] += (
            IMBALANCE_DRIFT**2 * self._moving * distance * dot(imbalance, imbalance)
        )
        drift[:, RESPONSE] = self._drift[RESPONSE] * quick
        self.covariance.reshape(len(drift), -1)[:, :: _SIZE + 1] += drift
