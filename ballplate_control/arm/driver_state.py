"""The Universal Robots driver's interface: its names, and what it last said."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ballplate_control.arrays import Array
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
    point_time_s: float = setting(0.05, "s", "`time_from_start` of each point.", ge=0.01, le=0.5)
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

    def note_program(self, running: bool) -> None:
        """Take the program's state."""
        self.program_running, self.stops = running, self.stops + (not running)

    def note_joints(self, now: float, names: Sequence[str], positions: Sequence[float]) -> None:
        """Take a ``JointState``, if it holds all six joints. A gripper's is ignored."""
        given = dict(zip(names, positions, strict=False))
        joints = [given.get(name, math.nan) for name in self.settings.joint_names()]
        if all(abs(angle) < 1000 for angle in joints):
            self.joints, self.joints_time = np.array(joints), now

    def program_problem(self) -> str:
        """Why the robot's program rules out motion, and the fix; empty if it does not."""
        if self.program_running is None and not self.settings.mock_hardware:
            return (
                "the robot program's state is unknown; start the UR driver, "
                "or for its mock hardware set driver.mock_hardware"
            )
        if self.program_running is False and not self.settings.mock_hardware:
            return "the robot's program is stopped; play External Control on the pendant"
        return ""

    def slider_problem(self) -> str:
        """The same for the speed slider."""
        if self.settings.mock_hardware:
            return ""
        if self.speed_percent is None:
            return "the speed scaling is unknown; activate speed_scaling_state_broadcaster"
        if not self.speed_percent > 0:
            return "the speed scaling is zero; raise the slider, and resume a paused program"
        return ""

    def joints_problem(self, now: float, timeout_s: float) -> str:
        """The same for the joint states."""
        if now - self.joints_time <= timeout_s:
            return ""
        return (
            f"joint_states is stale or lacks one of {', '.join(self.settings.joint_names())}; "
            "check the driver, and driver.tf_prefix"
        )
