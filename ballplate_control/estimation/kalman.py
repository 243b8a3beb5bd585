"""The constant-velocity Kalman filter that every controller shares."""

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes, dot
from ballplate_control.settings import Settings, setting


class KalmanSettings(Settings):
    """The ball's Kalman filter."""

    acceleration_m_s2: float = setting(0.5, "m/s²", "Process noise, one sigma.", gt=0, le=100)
    noise_m: float = setting(0.002, "m", "Measurement noise, one sigma.", gt=0, le=0.1)
    start_speed_m_s: float = setting(0.1, "m/s", "Sigma of the first velocity.", gt=0, le=10)
    lost_after_s: float = setting(
        0.35, "s", "How long to coast without a measurement before the ball is lost.", gt=0, le=5
    )
    jump_m: float = setting(
        0.1, "m", "A measurement this far from the prediction restarts the filter.", gt=0, le=10
    )


class KalmanFilter:
    """Position and velocity per axis. Both axes share one 2 x 2 covariance."""

    def __init__(self, settings: KalmanSettings, lanes: int) -> None:
        self._settings = settings
        self._position, self._velocity = np.zeros((2, lanes, 2))
        self._pp, self._pv, self._vv, self._unseen_s = np.zeros((4, lanes, 1))
        self.reset()

    def reset(self, lanes: Lanes = ALL) -> None:
        """Forget the ball: these lanes start again at their next measurement."""
        self._unseen_s[lanes] = np.inf

    def step(self, measured: Array, dt: float) -> tuple[Array, Array]:
        """Position and velocity, NaN when lost. A ``measured`` that is not finite is no reading."""
        settings = self._settings
        self._predict(dt)
        seen = np.isfinite(measured).all(axis=1, keepdims=True)
        innovation = np.where(seen, measured - self._position, 0.0)
        lost = self._unseen_s > settings.lost_after_s
        fresh = seen & (lost | (dot(innovation, innovation) > settings.jump_m**2))
        self._correct(innovation, seen / (self._pp + settings.noise_m**2))
        if fresh.any():
            self._start(np.flatnonzero(fresh), measured)
        self._unseen_s = np.where(seen, 0.0, self._unseen_s + dt)
        hidden = np.where(self._unseen_s > settings.lost_after_s, np.nan, 0.0)
        return self._position + hidden, self._velocity + hidden

    def _predict(self, dt: float) -> None:
        # P = F P Fᵀ + q G Gᵀ, with F = [[1, dt], [0, 1]] and G = [dt²/2, dt]
        q = self._settings.acceleration_m_s2**2
        self._position += dt * self._velocity
        self._pp += dt * (2 * self._pv + dt * self._vv) + q * dt**4 / 4
        self._pv += dt * self._vv + q * dt**3 / 2
        self._vv += q * dt**2

    def _correct(self, innovation: Array, weight: Array) -> None:
        # K = P Hᵀ / S, where weight is 1 / S, or 0 without a measurement
        position_gain, velocity_gain = self._pp * weight, self._pv * weight
        self._position += position_gain * innovation
        self._velocity += velocity_gain * innovation
        self._vv -= velocity_gain * self._pv
        self._pv -= position_gain * self._pv
        self._pp -= position_gain * self._pp

    def _start(self, lanes: Lanes, measured: Array) -> None:
        self._position[lanes], self._velocity[lanes] = measured[lanes], 0.0
        self._pp[lanes], self._pv[lanes] = self._settings.noise_m**2, 0.0
        self._vv[lanes] = self._settings.start_speed_m_s**2
