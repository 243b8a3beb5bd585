"""A model of the UR driver's trajectory controller, and of the servos behind it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.settings import Settings, setting
from ballplate_sim.servo import Servo

#: The driver's update period.
PERIOD_S = 0.002
#: Restarting from the measured pose at 30 Hz leaves the servos this fraction of each command's gap.
#: So servos with this fraction of a domain's lag make the whole arm lag as the domain says.
SERVO_FRACTION = 0.3


class Pendant(Settings):
    """What an operator can change while the twin runs."""

    program_running: bool = setting(True, "", "Whether the External Control program plays.")
    speed_slider: float = setting(100.0, "%", "The speed slider.", ge=0, le=100)
    interpolate_from_desired_state: bool = setting(
        False, "", "Begin each trajectory at the last setpoint, not at the measured pose."
    )


class Driver:
    """Like the real one, it takes commands again by itself when the program plays."""

    def __init__(self, names: Sequence[str], joints: Array, values: Mapping[str, float]) -> None:
        """``values`` are a domain's."""
        self.pendant, self._names = Pendant(), list(names)
        self._servo, self._setpoint = Servo(joints[None], PERIOD_S), joints.copy()
        self._servo.reset(
            0,
            {
                "lag_s": SERVO_FRACTION * values["lag_s"],
                "swing_s": SERVO_FRACTION**0.5 * values["swing_s"],
            },
        )
        self._hold()

    @property
    def joints(self) -> Array:
        """The measured angles. Setting them jogs the arm."""
        return self._servo.position[0]

    @joints.setter
    def joints(self, angles: Array) -> None:
        self._servo.position = np.array([angles])

    @property
    def speed_percent(self) -> float:
        """The speed scaling that it reports."""
        return self.pendant.speed_slider if self.pendant.program_running else 0.0

    def receive(self, trajectory: Any) -> str:
        """Take a ``JointTrajectory``, from now on. Gives the reason if it is rejected."""
        points = trajectory.points
        times = [
            point.time_from_start.sec + 1e-9 * point.time_from_start.nanosec for point in points
        ]
        if problem := self._rejection(trajectory, times):
            return problem
        order = [trajectory.joint_names.index(name) for name in self._names]
        start = self._setpoint if self.pendant.interpolate_from_desired_state else self.joints
        self._points = np.array([start, *(np.array(point.positions)[order] for point in points)])
        self._times, self._time = np.array([0.0, *times]), 0.0
        return ""

    def update(self) -> None:
        """Advance by ``PERIOD_S``."""
        if not self.pendant.program_running:
            self._setpoint = self.joints.copy()
            self._hold()
            return
        self._time += PERIOD_S * self.speed_percent / 100
        leg = int(np.searchsorted(self._times, self._time, side="right"))
        if leg == len(self._times):
            self._setpoint = self._points[-1]
        else:
            fraction = (self._time - self._times[leg - 1]) / (
                self._times[leg] - self._times[leg - 1]
            )
            self._setpoint = self._points[leg - 1] + fraction * (
                self._points[leg] - self._points[leg - 1]
            )
        self._servo.step(self._setpoint)

    def _hold(self) -> None:
        self._points, self._times, self._time = self._setpoint[None], np.zeros(1), 0.0

    def _rejection(self, trajectory: Any, times: list[float]) -> str:
        if not self.pendant.program_running:
            return "the controller is inactive"
        if sorted(trajectory.joint_names) != sorted(self._names):
            return "its joints are not the controller's"
        if not times:
            return "it is empty"
        if any(len(point.positions) != 6 for point in trajectory.points):
            return "a point lacks positions"
        if any(abs(speed) > 1e-7 for speed in trajectory.points[-1].velocities):
            return "its last velocity is not zero"
        return "its times do not increase" if (np.diff(times) <= 0).any() else ""
