"""The plate's recent tilts, so that they can be matched with a late picture."""

import numpy as np

from ballplate_control.arrays import Array, Lanes


class TiltHistory:
    """Before a lane's first tilt, the plate is taken to have stood still."""

    def __init__(self, dt: float, span_s: float, lanes: int) -> None:
        self._dt, self._depth = dt, int(span_s / dt) + 3
        #: ``(lanes, ticks, 2)``, newest first.
        self.tilts = np.zeros((lanes, self._depth, 2))
        self._rows, self._new = self._depth * np.arange(lanes)[:, None], np.ones(lanes, bool)

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes."""
        self._new[lanes] = True

    def add(self, tilt: Array) -> None:
        """Take this tick's tilt."""
        self.tilts = np.concatenate([tilt[:, None], self.tilts[:, :-1]], axis=1)
        if self._new.any():
            self.tilts[self._new], self._new[:] = tilt[self._new, None], False

    def at(self, ages_s: Array) -> Array:
        """The tilts ``(n, lanes, 2)`` at ages ``(lanes, n)`` within the span, interpolated."""
        ticks = ages_s / self._dt
        whole, flat = ticks.astype(np.intp), self.tilts.reshape(-1, 2)
        index = whole + self._rows
        newer = flat.take(index, 0)
        return (newer + (ticks - whole)[..., None] * (flat.take(index + 1, 0) - newer)).swapaxes(
            0, 1
        )
