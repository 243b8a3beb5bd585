"""The forces on a rolling ball that change with its motion: drag, and its own imbalance."""

import numpy as np

from ballplate_control.arrays import Array, dot

#: Below this speed (m/s) the drag fades, as its direction is unknown.
CREEP = 0.006


def heading(velocity: Array) -> Array:
    """The direction of motion, fading to zero at rest."""
    return velocity / np.sqrt(dot(velocity, velocity) + CREEP**2)


class Wobble:
    """The acceleration from an imbalance h ``(lanes, 3)``, of a steadily rolling ball.

    Across the motion it is constant. Along it, it is the real part of (h_along - i h_z) exp(i w t).
    """

    def __init__(self, imbalance: Array, velocity: Array, radius_m: float) -> None:
        speed = np.sqrt(dot(velocity, velocity) + 1e-10)
        self._way, self._spin = velocity / speed, 1j * speed / radius_m
        along = dot(imbalance[:, :2], self._way)
        self._across = imbalance[:, :2] - along * self._way
        self._phasor = along - 1j * imbalance[:, 2:]

    def advance(self, time_s: Array) -> None:
        """Count the time from ``time_s`` ``(lanes, 1)`` later."""
        self._phasor = self._phasor * np.exp(self._spin * time_s)

    @property
    def acceleration(self) -> Array:
        """``(lanes, 2)``, at time zero."""
        return self._across + self._phasor.real * self._way

    @property
    def rate(self) -> Array:
        """The acceleration's rate of change."""
        return (self._spin * self._phasor).real * self._way

    def integrals(self, time_s: Array) -> tuple[Array, Array]:
        """The velocity and position ``(lanes, n, 2)`` that it adds in times ``(lanes, n)``."""
        once = np.expm1(self._spin * time_s) / self._spin
        twice = (once - time_s) / self._spin
        time_s, way, across = time_s[..., None], self._way[:, None], self._across[:, None]
        return (
            across * time_s + (self._phasor * once).real[..., None] * way,
            across * (0.5 * time_s * time_s) + (self._phasor * twice).real[..., None] * way,
        )
