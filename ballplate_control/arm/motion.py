"""Joint commands within the arm's limits: towards home, or to a tilt."""

from collections import deque

import numpy as np

from ballplate_control.arm.kinematics import ArmSettings, Kinematics
from ballplate_control.arrays import Array, limit_norm
from ballplate_control.geometry import PlateSettings, tilt_from_rotation
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import ControlSettings

#: Each joint of a UR arm turns this far either way.
JOINT_RANGE = np.radians([360, 360, 180, 360, 360, 360])
#: A bound on how fast a Jacobian's singular value changes, per radian of any joint.
SINGULAR_SLOPE = 4.0


class SafetySettings(Settings):
    """Limits of the arm's motion. They are no substitute for the robot's own safety functions."""

    joint_speed_rad_s: float = setting(
        1.8, "rad/s", "Fastest commanded joint speed.", gt=0, le=2.09
    )
    max_from_home_rad: float = setting(0.5, "rad", "Farthest a joint goes from home.", gt=0, le=1)
    home_tolerance_rad: float = setting(
        0.1, "rad", "Enabling is refused with a joint farther from home.", gt=0, le=0.2
    )
    homing_speed_rad_s: float = setting(0.1, "rad/s", "Joint speed while homing.", gt=0, le=0.5)
    following_error_rad: float = setting(
        0.06,
        "rad",
        "How far a joint may be from all its commands of the last second.",
        gt=0,
        le=0.5,
    )
    min_singular_value: float = setting(
        0.02, "", "A pose whose Jacobian has a smaller singular value is singular.", gt=0, le=0.2
    )
    command_timeout_s: float = setting(0.1, "s", "An older command levels the plate.", gt=0, le=0.5)
    ball_timeout_s: float = setting(0.15, "s", "So does a ball unseen for longer.", gt=0, le=1)
    joints_timeout_s: float = setting(
        0.1, "s", "Older joint states pause the arm; 0.3 s later it latches.", gt=0, le=0.5
    )
    latch_after_s: float = setting(1.0, "s", "Levelling for this long latches.", ge=0, le=5)


def nearest_home(arm: ArmSettings, joints: Array) -> Array:
    """Home on the measured branch: whole turns are added, as far as each joint's range allows."""
    options = np.radians(arm.home_deg) + 2 * np.pi * np.arange(-2, 3)[:, None]
    distance = np.where(np.abs(options) <= JOINT_RANGE + 1e-9, np.abs(options - joints), np.inf)
    return options[distance.argmin(axis=0), np.arange(6)]


class JointStream:
    """One stream of joint commands. It begins at the measured pose, and never jumps."""

    def __init__(
        self,
        arm: ArmSettings,
        plate: PlateSettings,
        control: ControlSettings,
        limits: SafetySettings,
        joints: Array,
        keep_yaw: bool,
    ) -> None:
        """``keep_yaw`` leaves a last joint that only spins the plate where it is.

        Its home may be the very end of its range.
        """
        self._control, self._limits = control, limits
        self.home = nearest_home(arm, joints)
        if keep_yaw and arm.table()[-1, 2] == 0:
            self.home[-1] = joints[-1]
        at_home = arm.model_copy(update={"home_deg": tuple(np.degrees(self.home))})
        self.kinematics = Kinematics(at_home, plate)
        self.command, self.tilt = joints.copy(), np.zeros(2)
        self._checked, self._margin = joints, 0.0
        self._recent: deque[Array] = deque([self.command], maxlen=round(control.rate_hz))

    @property
    def at_home(self) -> bool:
        """Whether the command is exactly the home pose."""
        return bool((self.command == self.home).all())

    def measured_tilt(self, joints: Array) -> Array:
        """The plate's tilt at these joint angles."""
        return tilt_from_rotation(self.kinematics.plate_pose(joints[None])[0, :3, :3])

    def following_error(self, joints: Array) -> float:
        """How far the arm is outside its recent commands. One that only lags stays inside."""
        recent = np.array(self._recent)
        return float(np.abs(joints - joints.clip(recent.min(axis=0), recent.max(axis=0))).max())

    def is_singular(self, joints: Array) -> bool:
        """Whether the plate can barely be moved in some direction."""
        # The decomposition is repeated only once the arm could have used up the last margin.
        if SINGULAR_SLOPE * np.abs(joints - self._checked).sum() >= self._margin:
            values = np.linalg.svd(self.kinematics.jacobian(joints[None])[0], compute_uv=False)
            self._checked, self._margin = joints, values[-1] - self._limits.min_singular_value
        return bool(self._margin < 0)

    def towards_home(self, dt: float) -> None:
        """Move slowly along the straight line in joint space."""
        gap, most = self.home - self.command, self._limits.homing_speed_rad_s * dt
        size = np.abs(gap).max()
        self._send(self.home if size <= most else self.command + gap * (most / size))

    def towards_tilt(self, target: Array, dt: float) -> bool:
        """Move towards a tilt, as far as every limit allows. False if there is no such pose."""
        control, limits = self._control, self._limits
        gap = limit_norm(target.clip(-1e6, 1e6), control.tilt_limit_rad) - self.tilt
        fraction = _fraction(gap, control.tilt_rate_limit_rad_s * dt)
        for _ in range(4):
            tilt = self.tilt + fraction * gap
            joints = self.kinematics.solve(tilt[None], self.command)[0] if tilt.any() else self.home
            if not np.isfinite(joints).all():
                return False
            reach = np.maximum(JOINT_RANGE, np.abs(self.home))
            joints = joints.clip(-reach, reach)
            allowed = _fraction(joints - self.command, limits.joint_speed_rad_s * dt)
            if allowed == 1 and np.abs(joints - self.home).max() <= limits.max_from_home_rad:
                self.tilt = tilt
                self._send(joints)
                return True
            fraction *= 0.9 * allowed if allowed < 1 else 0.5
        self._send(self.command)
        return True

    def _send(self, joints: Array) -> None:
        self.command = joints
        self._recent.append(joints)


def _fraction(step: Array, most: float) -> float:
    """The fraction of a step that keeps each of its parts within ``most``."""
    size = float(np.abs(step).max())
    return 1.0 if size <= most else most / size
