"""Finds the arm's delay and lag while it runs, and predicts what pending commands will do."""

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes, dot
from ballplate_control.tick import ControlSettings

#: The longest delay that can be found.
COMMAND_HISTORY_S = 0.37
#: The fit forgets over this much motion. A tilt slower than this (rad/s) counts as none.
MEMORY_S, STILL_RAD_S = 7.0, 0.02
PRIOR_LAG_S = 0.13
#: The prior on the lag counts as one sample with this squared gap between command and tilt.
PRIOR_WEIGHT_RAD2 = 1e-5
#: Squared errors below this are equally good.
ERROR_FLOOR_RAD2 = 1e-8


def step_response(time_s: Array, lag_s: Array) -> tuple[Array, Array, Array]:
    """A first-order lag's answer to a unit step, and its first and second integrals."""
    tilt = -np.expm1(-time_s / lag_s)
    once = time_s - lag_s * tilt
    return tilt, once, 0.5 * time_s * time_s - lag_s * once


class ActuatorModel:
    """Fits ``change of tilt = rate x (command d ticks ago - tilt)`` for every d, by least squares.

    The delays are weighted by how well they fit, so the estimate can lie between two ticks.
    """

    def __init__(self, control: ControlSettings, lanes: int) -> None:
        self._dt = control.dt
        self._ages = np.arange(round(COMMAND_HISTORY_S / self._dt) + 1.0)
        self._prior = np.exp(-self._ages * self._dt / 0.15)
        self._prior_rate = -np.expm1(-self._dt / PRIOR_LAG_S)
        self._unsaturated = 0.9 * control.tilt_rate_limit_rad_s * self._dt
        #: Past commands ``(lanes, 2, ages)``, newest first.
        self.commands = np.zeros((lanes, 2, len(self._ages)))
        self._gap2, self._gap_change = np.zeros((2, lanes, len(self._ages)))
        self._change2 = np.zeros((lanes, 1))
        self.delay_s, self.lag_s = np.zeros((2, lanes, 1))
        #: The fraction of the motion that the fit leaves unexplained, as with a springy arm.
        self.unexplained = np.zeros((lanes, 1))

    def reset(self, lanes: Lanes = ALL) -> None:
        """Forget the commands and the fit."""
        for array in (self.commands, self._gap2, self._gap_change, self._change2):
            array[lanes] = 0.0

    def record(self, command: Array) -> None:
        """Note the command of this tick."""
        self.commands = np.concatenate([command[..., None], self.commands[..., :-1]], axis=2)

    def amend(self, followed: Array) -> None:
        """Replace the last command by the one that the arm was really given, if that is known."""
        self.commands[..., 0] = np.where(np.isfinite(followed), followed, self.commands[..., 0])

    def update(self, previous_tilt: Array, tilt: Array) -> None:
        """Learn from the last tick's motion. An axis at its rate limit says nothing of the lag."""
        change = tilt - previous_tilt
        usable = np.abs(change) < self._unsaturated
        change = change * usable
        gap = (self.commands - previous_tilt[..., None]) * usable[..., None]
        change2 = dot(change, change)
        keep = 1 - (self._dt / MEMORY_S) * change2 / (change2 + (STILL_RAD_S * self._dt) ** 2)
        self._gap2 = keep * self._gap2 + np.einsum("lid,lid->ld", gap, gap)
        self._gap_change = keep * self._gap_change + np.einsum("lid,li->ld", gap, change)
        self._change2 = keep * self._change2 + change2

        gap_change = self._gap_change + PRIOR_WEIGHT_RAD2 * self._prior_rate
        rate = gap_change / (self._gap2 + PRIOR_WEIGHT_RAD2)
        floor = PRIOR_WEIGHT_RAD2 * self._prior_rate**2 + ERROR_FLOOR_RAD2
        fit_error = self._change2 + floor - rate * gap_change
        weight = self._prior / (fit_error * fit_error * fit_error)
        weight /= weight.sum(axis=1, keepdims=True)
        self.delay_s = self._dt * (weight * self._ages).sum(axis=1, keepdims=True)
        mean_error = (weight * fit_error).sum(axis=1, keepdims=True)
        self.unexplained = np.sqrt(mean_error / (self._change2 + 100 * floor))
        mean_rate = (weight * rate).sum(axis=1, keepdims=True)
        self.lag_s = -self._dt / np.log1p(-mean_rate.clip(0.03, 0.95))

    def pending(self, tilt: Array) -> Array:
        """What the commands under way add to ``tilt`` by the time that a new one acts.

        ``(lanes, 2, 3)``: per axis the change of tilt, then its first and second integrals.
        """
        ages = self._ages * self._dt
        # The command of each age acts for one tick, and the older ones have acted already.
        edges = np.minimum(np.append(ages, ages[-1] + self._dt), self.delay_s)
        response = np.stack(step_response(edges, self.lag_s), axis=2)
        return (self.commands - tilt[..., None]) @ (response[:, 1:] - response[:, :-1])
