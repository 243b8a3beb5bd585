"""The Universal Robots driver's interface: its names, and what it last said."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import Malformed
from ballplate_control.settings import Settings, setting

JOINTS = (
    *("shoulder_pan_joint", "shoulder_lift_joint", "elbow_joint"),
    *("wrist_1_joint", "wrist_2_joint", "wrist_3_joint"),
)


class DriverSettings(Settings):
    """The UR driver. Its topics are taken from the namespace that the nodes run in."""

    # A plain name cannot lead out of the namespace, so a twin can never address a real driver.
    controller: str = setting(
        "scaled_joint_trajectory_controller",
        "",
        "The trajectory controller; `joint_trajectory_controller` from ROS 2 Lyrical on.",
        pattern=r"^[A-Za-z]\w*$",
    )
    tf_prefix: str = setting("", "", "What the driver puts in front of each joint's name.")
    point_time_s: float = setting(0.05, "s", "`time_from_start` of each target.", ge=0.01, le=0.5)
    mock_hardware: bool = setting(
        False, "", "Do without the program's state and the speed slider. Never on a real arm."
    )

    def joint_names(self) -> list[str]:
        """The six joints, from the base out."""
        return [self.tf_prefix + name for name in JOINTS]


@dataclass
class DriverState:
    """The latest of each thing that the driver publishes. Times are on a steady clock."""

    settings: DriverSettings
    joints: Array = field(default_factory=lambda: np.full(6, np.nan))
    joints_time: float = -math.inf
    program_running: bool | None = None
    #: How often the program has stopped.
    stops: int = 0
    speed_percent: float | None = None
    #: Whether anything subscribes to the trajectory.
    subscribed: bool = False
    #: Set when the joints fail to follow. Only a change of theirs clears it.
    stuck: bool = False
    _stamp_ns: float = math.inf
    _speed_time: float = 0.0
    _scaled_s: float = 0.0

    @property
    def is_mock(self) -> bool:
        """Mock hardware never reports a program, so a driver that does is a real one."""
        return self.settings.mock_hardware and self.program_running is None

    def note_program(self, running: bool) -> None:
        """Take the program's state."""
        self.program_running, self.stops = running, self.stops + (not running)

    def note_speed(self, now: float, percent: float) -> None:
        """Take the speed scaling."""
        if not 0 <= percent <= 100.001:
            raise Malformed(f"it is {percent:g}, not a percentage")
        self._scaled_s, self._speed_time = self.trajectory_time(now), now
        self.speed_percent = percent

    def trajectory_time(self, now: float) -> float:
        """The controller's own clock, which runs at the speed scaling."""
        speed = 1.0 if self.is_mock else (self.speed_percent or 0.0) / 100
        return self._scaled_s + speed * (now - self._speed_time)

    def note_joints(
        self, now: float, stamp_ns: int, names: Sequence[str], positions: Sequence[float]
    ) -> None:
        """Take a ``JointState`` whose stamp has advanced. A gripper's is ignored."""
        wanted = self.settings.joint_names()
        if not any(name in names for name in wanted):
            return
        given = dict(zip(names, positions, strict=False))
        joints = [given.get(name, math.nan) for name in wanted]
        if len(names) != len(positions) or not all(abs(angle) < 1000 for angle in joints):
            raise Malformed("it lacks a finite position for one of the arm's joints")
        advanced, self._stamp_ns = stamp_ns > self._stamp_ns, stamp_ns
        if advanced:
            self.stuck &= joints == self.joints.tolist()
            self.joints, self.joints_time = np.array(joints), now

    def program_problem(self) -> str:
        """Why the robot's program rules out motion, and the fix; empty if it does not."""
        if self.program_running is None and not self.is_mock:
            return (
                "the robot program's state is unknown; start the UR driver, "
                "and play External Control on the pendant"
            )
        if self.program_running is False:
            return "the robot's program is stopped; play External Control on the pendant"
        return ""

    def subscriber_problem(self) -> str:
        """The same for the trajectory's topic."""
        if self.subscribed:
            return ""
        return (
            f"nothing subscribes to {self.settings.controller}/joint_trajectory; set "
            "driver.controller to the one that `ros2 control list_controllers` shows as active"
        )

    def slider_problem(self) -> str:
        """The same for the speed slider."""
        if self.is_mock:
            return ""
        if self.speed_percent is None:
            return "the speed scaling is unknown; activate speed_scaling_state_broadcaster"
        if not self.speed_percent > 0:
            return "the speed scaling is zero; raise the slider, and resume a paused program"
        return ""

    def joints_problem(self, now: float, timeout_s: float) -> str:
        """The same for the joint states."""
        if now - self.joints_time > timeout_s:
            return (
                "joint_states is stale, its stamps stand still, or it lacks one of "
                f"{', '.join(self.settings.joint_names())}; check the driver, and driver.tf_prefix"
            )
        if self.stuck:
            return (
                "joint_states stood still while the commands moved, so it is stale or the "
                "trajectory controller is inactive; check both, then jog the arm a little"
            )
        return ""
