"""A path that is given at any times, at the times of a preview."""

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.tick import PREVIEW_S, Preview


def resampled(
    times: Array, position: Array, velocity: Array | None, acceleration: Array | None
) -> Preview:
    """One lane's preview, from ``(points, 2)`` at increasing ``times``.

    Derivatives that are not given are taken from differences. Beyond its ends the path keeps the
    velocity that is given there, or else stands still.
    """
    inside = PREVIEW_S.clip(times[0], times[-1])
    beyond = (PREVIEW_S - inside)[:, None]
    coasts = (beyond == 0) | (velocity is not None)
    velocity = _derivative(position, times) if velocity is None else velocity
    acceleration = _derivative(velocity, times) if acceleration is None else acceleration
    before = np.searchsorted(times, inside, side="right") - 1
    after = np.minimum(before + 1, len(times) - 1)
    span = (times[after] - times[before])[:, None]
    s = (inside - times[before])[:, None] / np.where(span > 0, span, 1.0)
    p, v, a = (
        each[before] + s * (each[after] - each[before])
        for each in (position, velocity, acceleration)
    )
    # Cubic Hermite, as the chord plus what the ends' velocities add to it
    chord = position[after] - position[before]
    p += (
        s
        * (1 - s)
        * ((1 - s) * (span * velocity[before] - chord) + s * (chord - span * velocity[after]))
    )
    return Preview((p + beyond * v * coasts)[None], (v * coasts)[None], (a * (beyond == 0))[None])


def _derivative(values: Array, times: Array) -> Array:
    if len(times) == 1:
        return np.zeros_like(values)
    return np.gradient(values, times, axis=0, edge_order=2 if len(times) > 2 else 1)
