"""Where the trajectory controller's setpoint is, so that each new trajectory can start there.

The stock controller leads to a trajectory's first point from the measured pose, which lags. A
stream of single points would throw its setpoint back at every tick.
"""

from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array


@dataclass(frozen=True)
class Leg:
    """A trajectory of two points: ``start`` at time zero, and ``end`` at ``duration_s``."""

    start: Array
    end: Array
    duration_s: float


class Setpoint:
    """Its times are the controller's own, which run slower with the speed slider."""

    def __init__(self, joints: Array, point_time_s: float, speed_rad_s: float) -> None:
        self._point_time_s, self._speed = point_time_s, speed_rad_s
        self._leg, self._began_s = Leg(joints, joints, point_time_s), 0.0

    def lead_to(self, target: Array, time_s: float) -> Leg:
        """The trajectory from the present setpoint to ``target``, within the joints' speed."""
        last = self._leg
        fraction = min(max((time_s - self._began_s) / last.duration_s, 0.0), 1.0)
        start = last.start + fraction * (last.end - last.start)
        duration_s = max(self._point_time_s, float(np.abs(target - start).max()) / self._speed)
        self._leg, self._began_s = Leg(start, target, duration_s), time_s
        return self._leg
