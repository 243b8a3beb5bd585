"""The arm's safety logic: one state machine, without ROS. Times are seconds on a steady clock."""

import math
import secrets
from enum import Enum

import numpy as np

from ballplate_control.arm.driver_state import DriverSettings, DriverState
from ballplate_control.arm.kinematics import ArmSettings
from ballplate_control.arm.motion import JointStream, SafetySettings, nearest_home
from ballplate_control.arm.publishers import CommandPublishers
from ballplate_control.arm.setpoint import Leg, Setpoint
from ballplate_control.arrays import Array
from ballplate_control.base_rig import BaseRig
from ballplate_control.episode import IDLE_EPOCH, RUN_PREFIX
from ballplate_control.errors import UserError
from ballplate_control.estimation.plausibility import Plausibility

#: The joints must answer a change of the setpoint by this much (rad) within this time.
MOVE_RAD, ANSWER_S = 0.003, 0.5
#: For this long after a stream, the arm may still be on its way to the last setpoint.
SETTLE_S = 1.0
#: Old joints silence the stream at once, but latch only this much later. While another node joins,
#: Fast DDS can hold a publisher up for 0.15 s, and a busy computer any process.
PAUSE_S = 0.3


class ArmRig(BaseRig):
    """The sections that the arm reads."""

    arm: ArmSettings = ArmSettings()
    driver: DriverSettings = DriverSettings()
    safety: SafetySettings = SafetySettings()


class State(Enum):
    """Only ``DISABLED`` is silent."""

    DISABLED = "disabled"
    HOMING = "homing"
    #: Enabled, and closing the last gap to home.
    STARTING = "starting"
    ACTIVE = "active"
    #: Going level, to be disabled then.
    STOPPING = "stopping"


class Safety:
    """Feed it the inputs as they come, and send a :meth:`leg` whenever :meth:`step` says so."""

    def __init__(self, rig: ArmRig) -> None:
        self._rig, self._limits = rig, rig.safety
        self.driver = DriverState(rig.driver)
        self.publishers, self._ball = CommandPublishers(), Plausibility(rig.plate)
        self.state, self.epoch = State.DISABLED, IDLE_EPOCH
        #: Why it stopped by itself. Only enabling clears it.
        self.latch = ""
        #: Why the plate is being levelled while enabled.
        self.levelling = ""
        self.motion = self._motion_from(np.radians(rig.arm.home_deg), keep_yaw=False)
        self._target, self._stops = np.zeros(2), 0
        self._command_time = self._ball_time = self._step_time = self._good_time = -math.inf
        self._setpoint = self._setpoint_at(self.motion.command)
        #: When the joints must next have changed.
        self._answer_by = math.inf
        self._expect_motion_from(self.motion.command, self.motion.command)
        #: The plate's tilt, as of the last :meth:`measured_tilt`.
        self._tilt: Array | None = None

    def note_command(self, now: float, tilt: Array, epoch: str, age_s: float) -> bool:
        """Take a command, unless it is of another epoch, out of time or not finite.

        True if it is to be followed, by a :meth:`step` now.
        """
        fresh = abs(age_s) <= self._limits.command_timeout_s
        if not (fresh and epoch == self.epoch and np.isfinite(tilt).all()):
            return False
        self._target, self._command_time = tilt, now - max(age_s, 0.0)
        return self.state is State.ACTIVE and not self.missing_input(now)

    def note_ball(self, now: float, measured: Array) -> None:
        """Take a tick's raw measurement."""
        if self._ball.accepts(now, measured, self._tilt):
            self._ball_time = now

    def enable(self, now: float) -> None:
        """Start a new epoch, or raise the reason why not."""
        self._require_ready(now)
        motion = self._motion_from(self._start_pose(now), keep_yaw=True)
        problem = pose_problem(self._rig, self.driver.joints) or self._tilting_problem(motion, now)
        if problem := problem or self._ball_problem(now):
            raise UserError(problem)
        self._begin(State.STARTING, motion, now)
        # A random epoch, so that no recorded command can ever belong to it.
        self.epoch, self.latch = RUN_PREFIX + secrets.token_hex(6), ""

    def home(self, now: float) -> None:
        """Start to move slowly to the home pose, or raise the reason why not."""
        self._require_ready(now)
        self._begin(State.HOMING, self._motion_from(self._start_pose(now), keep_yaw=False), now)

    def disable(self) -> None:
        """Level the plate if it is balancing, then go silent."""
        self._leave(
            State.STOPPING if self.state in (State.ACTIVE, State.STOPPING) else State.DISABLED
        )

    def due(self, now: float) -> bool:
        """Whether the watchdog must step, because no command has caused a step for a tick."""
        following = self.state is State.ACTIVE and not self.missing_input(now)
        return not following and now - self._step_time >= self._rig.control.dt

    def measured_tilt(self) -> Array:
        """The plate's tilt, from the joints."""
        self._tilt = self.motion.measured_tilt(self.driver.joints)
        return self._tilt

    def commanded_tilt(self) -> Array:
        """The tilt of the last joint angles that were sent; while silent, the measured one."""
        if self.state is State.DISABLED:
            return self.measured_tilt()
        homing = self.state in (State.HOMING, State.STARTING)
        return self.motion.measured_tilt(self.motion.command) if homing else self.motion.tilt

    def _watch(self, now: float) -> None:
        """Stop the stream and latch, if the arm cannot be trusted to follow."""
        if self.state is State.DISABLED:
            return
        self.driver.stuck |= now > self._answer_by and not (
            self._has_moved() or self._joints_are_old(now)
        )
        problem = self.driver_problem(now, PAUSE_S)
        if not problem and self.driver.stops != self._stops:
            problem = "the robot's program was stopped"
        error = self.motion.following_error(self.driver.joints)
        if not problem and error > self._limits.following_error_rad:
            problem = f"following error of {error:.2f} rad; is the trajectory controller active?"
        if not problem and self.state is not State.HOMING:
            problem = self._tilting_problem(self.motion, now)
        if problem:
            self._leave(State.DISABLED, problem)

    def step(self, now: float) -> bool:
        """Choose the next joint angles. False for silence."""
        self._watch(now)
        if self.state is State.DISABLED or self._joints_are_old(now):
            return False
        # The first step has no time to move in, so it repeats the measured pose.
        elapsed = now - self._step_time if math.isfinite(self._step_time) else 0.0
        dt, self._step_time = min(max(elapsed, 0.0), 1.5 * self._rig.control.dt), now
        if self.state in (State.HOMING, State.STARTING):
            self._step_home(now, dt)
        elif not self._step_tilt(now, dt):
            self._leave(State.DISABLED, "singular pose: no joint angles give the commanded tilt")
            return False
        return True

    def leg(self, now: float) -> Leg:
        """The trajectory to those angles, if it is sent now."""
        leg = self._setpoint.lead_to(self.motion.command, self.driver.trajectory_time(now))
        if self._has_moved():
            self._expect_motion_from(leg.start, leg.end)
        elif np.abs([leg.start, leg.end] - self._leg_then).max(axis=1).min() > MOVE_RAD:
            self._answer_by = min(self._answer_by, now + ANSWER_S)
        return leg

    def _joints_are_old(self, now: float) -> bool:
        return now - self.driver.joints_time > self._limits.joints_timeout_s

    def _has_moved(self) -> bool:
        return bool((self.driver.joints != self._joints_then).any())

    def _expect_motion_from(self, setpoint: Array, target: Array) -> None:
        """Once both have left these places, the joints must change too."""
        self._joints_then, self._leg_then = self.driver.joints, np.array([setpoint, target])
        self._answer_by = math.inf

    def _step_home(self, now: float, dt: float) -> None:
        self.motion.towards_home(dt)
        if self.motion.at_home and self.state is State.HOMING:
            self._leave(State.DISABLED)
        elif self.motion.at_home:
            self.state, self._good_time = State.ACTIVE, now

    def _step_tilt(self, now: float, dt: float) -> bool:
        if self.state is State.ACTIVE:
            self.levelling = self.missing_input(now)
            if not self.levelling:
                self._good_time = now
            elif now - self._good_time >= self._limits.latch_after_s:
                self._leave(State.STOPPING, self.levelling)
        following = self.state is State.ACTIVE and not self.levelling
        solved = self.motion.towards_tilt(self._target if following else np.zeros(2), dt)
        if self.state is State.STOPPING and self.motion.at_home:
            self._leave(State.DISABLED)
        return solved

    def missing_input(self, now: float) -> str:
        """Why there is nothing to follow, so that the plate is levelled; empty if there is."""
        if problem := self._ball_problem(now):
            return problem
        if now - self._command_time > self._limits.command_timeout_s:
            return "no fresh tilt/command of this epoch; is a controller running?"
        return ""

    def _ball_problem(self, now: float) -> str:
        if now - self._ball_time <= self._limits.ball_timeout_s:
            return ""
        if self._ball.problem:
            return f"the ball is not seen: {self._ball.problem}"
        return "the ball is not seen; estimator_node's diagnostics say why"

    def driver_problem(self, now: float, patience_s: float = 0.0) -> str:
        """Why the driver rules out motion, and the fix; empty if it does not."""
        driver = self.driver
        stale = driver.joints_problem(now, self._limits.joints_timeout_s + patience_s)
        return driver.program_problem() or driver.slider_problem() or stale

    def _tilting_problem(self, motion: JointStream, now: float) -> str:
        if problem := self.publishers.problem(now):
            return problem
        if motion.is_singular(self.driver.joints):
            return "singular pose; choose another arm.home_deg"
        return ""

    def _require_ready(self, now: float) -> None:
        if self.state is not State.DISABLED:
            raise UserError(f"the arm is {self.state.value}; call arm/disable first")
        if problem := self.driver_problem(now) or self.driver.subscriber_problem():
            raise UserError(problem)

    def _is_settling(self, now: float) -> bool:
        return now - self._step_time < SETTLE_S and self.driver.stops == self._stops

    def _start_pose(self, now: float) -> Array:
        return self.motion.command if self._is_settling(now) else self.driver.joints

    def _setpoint_at(self, joints: Array) -> Setpoint:
        return Setpoint(joints, self._rig.driver.point_time_s, self._limits.joint_speed_rad_s)

    def _motion_from(self, joints: Array, keep_yaw: bool) -> JointStream:
        rig = self._rig
        return JointStream(rig.arm, rig.plate, rig.control, rig.safety, joints, keep_yaw)

    def _begin(self, state: State, motion: JointStream, now: float) -> None:
        if not self._is_settling(now):
            self._setpoint = self._setpoint_at(motion.command)
        self._expect_motion_from(motion.command, motion.command)
        self.state, self.motion, self._good_time = state, motion, now
        self._step_time = self._command_time = -math.inf
        self._stops = self.driver.stops

    def _leave(self, state: State, latch: str = "") -> None:
        self.state, self.epoch, self.levelling = state, IDLE_EPOCH, ""
        self.latch = latch or self.latch


def pose_problem(rig: ArmRig, joints: Array) -> str:
    """Why the arm is too far from home to be enabled, and the fix; empty if it is not."""
    distance = np.abs(joints - nearest_home(rig.arm, joints))
    if distance.max() <= rig.safety.home_tolerance_rad:
        return ""
    name = rig.driver.joint_names()[int(distance.argmax())]
    return (
        f"{name} is {np.degrees(distance.max()):.0f}° from arm.home_deg; "
        "jog the arm there, or call arm/home"
    )
