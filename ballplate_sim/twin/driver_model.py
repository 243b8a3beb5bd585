"""A model of the UR driver's trajectory controller, and of the servos behind it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.settings import Settings, setting
from ballplate_sim.servo import Servo

#: The driver's update period.
PERIOD_S = 0.002
#: The robot's script ignores a setpoint that is farther than this (rad) from the last one.
MAX_STEP_RAD = 20 * PERIOD_S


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
        self.servo, self._setpoint = Servo(joints[None], PERIOD_S), joints.copy()
        self.servo.reset(0, values)
        #: The last setpoint that the robot took, and the controller's last step (rad).
        self._accepted, self.jump_rad = joints.copy(), 0.0
        #: What the pendant's popup says, once a setpoint has been ignored.
        self.popup = ""
        self._hold()

    @property
    def joints(self) -> Array:
        """The measured angles. Setting them jogs the arm."""
        return self.servo.position[0]

    @joints.setter
    def joints(self, angles: Array) -> None:
        self.servo.position = np.array([angles])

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
            self._setpoint = self._accepted = self.joints.copy()
            self._hold()
            return
        if not self.speed_percent:
            return
        # The controller samples one period ahead. Before that, a point at time zero is the start.
        before, self._setpoint = self._setpoint, self._sample(self._time + PERIOD_S)
        self._time += PERIOD_S * self.speed_percent / 100
        self.jump_rad = float(np.abs(self._setpoint - before).max())
        step = np.abs(self._setpoint - self._accepted).max()
        if step <= MAX_STEP_RAD:
            self._accepted = self._setpoint
        else:
            self.popup = f"a setpoint stepped by {step:.3f} rad, beyond the joints' speed limit"
        self.servo.step(self._accepted)

    def _sample(self, time_s: float) -> Array:
        points, times = self._points, self._times
        leg = int(np.searchsorted(times, time_s, side="right"))
        if leg == len(times):
            return points[-1]
        fraction = (time_s - times[leg - 1]) / (times[leg] - times[leg - 1])
        return points[leg - 1] + fraction * (points[leg] - points[leg - 1])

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
        return "its times do not increase" if times[0] < 0 or (np.diff(times) <= 0).any() else ""
