"""From a tilt command to the plate's tilt: the delay, then the servo."""

from collections.abc import Mapping

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.tick import ControlSettings
from ballplate_sim.domains import LIMITS
from ballplate_sim.servo import Servo


def delay_run(delay_s: float, control: ControlSettings) -> float:
    """The delay that is simulated: whole ticks."""
    return float(np.round(delay_s / control.dt)) / control.rate_hz


def values_run(values: Mapping[str, float], control: ControlSettings) -> dict[str, float]:
    """An episode's values, as they are simulated."""
    return {**values, "delay_s": delay_run(values["delay_s"], control)}


class Actuator:
    """The command of tick k acts from tick k + delay."""

    def __init__(self, control: ControlSettings, lanes: int, substeps: int) -> None:
        self._dt, self._substeps = control.dt, substeps
        self._servo = Servo(
            np.zeros((lanes, 2)), self._dt / substeps, control.tilt_rate_limit_rad_s
        )
        self._queue = np.zeros((round(LIMITS["delay_s"][1] / self._dt) + 1, lanes, 2))
        self._now, self._lanes = 0, np.arange(lanes)
        self._delay = np.zeros(lanes, np.intp)

    def reset(self, lane: int, values: Mapping[str, float]) -> None:
        """Start a lane level, with a domain's values and nothing under way."""
        self._queue[:, lane] = 0.0
        self._delay[lane] = round(values["delay_s"] / self._dt)
        self._servo.reset(lane, values)

    def step(self, command: Array) -> Array:
        """The tilt at the end of each substep, ``(lanes, substeps, 2)``."""
        self._now = (self._now + 1) % len(self._queue)
        self._queue[self._now] = command
        target = self._queue[self._now - self._delay, self._lanes]
        tilts = np.empty((len(command), self._substeps, 2))
        for substep in range(self._substeps):
            tilts[:, substep] = self._servo.step(target)
        return tilts
