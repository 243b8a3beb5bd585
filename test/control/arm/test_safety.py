from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from virtual_rig import as_message

from ballplate_control.arm.driver_state import JOINTS
from ballplate_control.arm.kinematics import UR_LENGTHS
from ballplate_control.arm.publishers import CommandPublishers
from ballplate_control.arm.safety import Safety, State
from ballplate_control.episode import IDLE_EPOCH
from ballplate_control.errors import Malformed, UserError
from ballplate_control.rig import Rig
from ballplate_sim.twin.driver_model import PERIOD_S, Driver, Pendant

RIG, DT = Rig(), 1 / 30
HOME = np.radians(RIG.arm.home_deg)


class Bench:
    """The safety logic, and an arm that follows it at once."""

    def __init__(self, rig=RIG, joints=HOME):
        self.safety, self.joints, self.now, self.sent = Safety(rig), np.array(joints), 10.0, []
        self.names = rig.driver.joint_names()
        self.safety.driver.note_program(True)
        self.safety.driver.speed_percent, self.safety.driver.subscribed = 100.0, True
        self.legs, self.ticks = [], 0
        self.run(2)

    def run(self, ticks, tilt=(0.1, 0.0), ball=True, joints=True, follow=True, age=0.0, epoch=None):
        """The commands of these ticks. ``ball`` may be a position, and ``joints`` a stamp."""
        safety, count = self.safety, len(self.sent)
        for _ in range(ticks):
            self.now, self.ticks = self.now + DT + 1e-9, self.ticks + 1
            if joints:
                stamp = self.ticks if joints is True else joints
                with suppress(Malformed):
                    safety.driver.note_joints(self.now, stamp, self.names, self.joints.tolist())
            rolling = np.full(2, 0.05 * np.sin(5 * self.now))
            safety.measured_tilt()
            safety.note_ball(self.now, rolling if ball is True else np.array(ball or [np.nan] * 2))
            taken = safety.note_command(self.now, np.array(tilt), epoch or safety.epoch, age)
            if (taken or safety.due(self.now)) and safety.step(self.now):
                self.legs.append((self.now, safety.leg(self.now)))
                self.sent.append(safety.motion.command)
                self.joints = self.sent[-1] if follow else self.joints
        return self.sent[count:]

    def second_publisher(self):
        self.safety.publishers.note_count(self.now, 2)
        for _ in range(2):
            self.safety.publishers.note_command(self.now, 5, None)

    def enabled(self):
        self.safety.enable(self.now)
        self.run(10)
        return self


def test_it_is_silent_until_enabled_then_starts_from_the_measured_pose():
    bench = Bench(joints=HOME + 0.01)
    assert bench.run(30) == []
    bench.safety.enable(bench.now)
    assert (bench.run(20)[0] == HOME + 0.01).all()
    assert bench.safety.measured_tilt() == pytest.approx([0.1, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda s: setattr(s.driver, "program_running", None), "state is unknown"),
        (lambda s: s.driver.note_program(False), "program is stopped"),
        (lambda s: setattr(s.driver, "speed_percent", 0.0), "scaling is zero"),
        (lambda s: setattr(s.driver, "joints_time", 0.0), "joint_states is stale"),
        (lambda s: setattr(s.driver, "joints", HOME + 0.3 * np.eye(6)[2]), "elbow_joint is 17°"),
        (lambda s: setattr(s.driver, "subscribed", False), "set driver.controller"),
    ],
)
def test_enabling_is_refused_with_the_reason(fault, message):
    bench = Bench()
    fault(bench.safety)
    with pytest.raises(UserError, match=message):
        bench.safety.enable(bench.now)
    assert bench.run(5) == []


def test_mock_hardware_needs_its_setting_and_homes_slowly_from_a_singular_pose():
    bench = Bench(
        RIG.changed({"driver": {"mock_hardware": True}}), np.radians([0, -90, 0, -90, 0, 0])
    )
    bench.safety.driver.program_running = bench.safety.driver.speed_percent = None
    bench.safety.home(bench.now)
    path = np.array(bench.run(500))
    assert np.abs(np.diff(path, axis=0)).max() <= 0.1 * DT + 1e-6
    assert (path[-1] == HOME).all()
    assert bench.safety.state is State.DISABLED
    assert bench.enabled().safety.state is State.ACTIVE


@pytest.mark.parametrize("order", [range(6), range(5, -1, -1), [2, 1, 0, 3, 4, 5]])
def test_joints_are_mapped_by_name(order):
    driver = Safety(RIG.changed({"driver": {"tf_prefix": "left_"}})).driver
    names, angles = [f"left_{JOINTS[i]}" for i in order], [HOME[i] for i in order]
    for stamp in (1, 2):
        driver.note_joints(1.0, stamp, ["finger_joint", *names], [0.4, *angles])
    driver.note_joints(2.0, 3, ["finger_joint"], [0.4])
    with pytest.raises(Malformed):
        driver.note_joints(3.0, 4, names[1:], angles[1:])
    assert (driver.joints == HOME).all()
    assert driver.joints_time == 1.0


@pytest.mark.parametrize("wrist_3", [6.2, -6.2, 2 * np.pi])
def test_a_wound_up_wrist_stays_on_its_branch_and_in_its_range(wrist_3):
    bench = Bench(joints=[*HOME[:5], wrist_3])
    bench.safety.enable(bench.now)
    path = np.array(
        [joints for x in (0.15, -0.15) for y in (0.15, -0.15) for joints in bench.run(12, (x, y))]
    )
    assert path[0, 5] == wrist_3
    assert np.abs(np.diff(path, axis=0)).max() < 0.07
    assert np.abs(path[:, 5]).max() <= 2 * np.pi
    assert bench.safety.state is State.ACTIVE


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"ball": False}, "ball is not seen"),
        ({"ball": (0.4, -0.1)}, "off the plate"),
        ({"age": 0.11}, "no fresh tilt/command"),
        ({"age": -5.0}, "no fresh tilt/command"),
        ({"epoch": "run_recorded"}, "no fresh tilt/command"),
        ({"tilt": (np.nan, 0)}, "no fresh tilt/command"),
    ],
)
def test_a_soft_fault_levels_the_plate_and_latches_after_a_second(fault, message):
    bench = Bench().enabled()
    assert (bench.run(12, **fault)[-1] == HOME).all()
    bench.run(6)
    assert bench.safety.measured_tilt()[0] == pytest.approx(0.1, abs=1e-6)
    epoch = bench.safety.epoch
    bench.run(40, **fault)
    assert message in bench.safety.latch
    assert bench.run(10) == []
    assert (bench.joints == HOME).all()
    assert bench.enabled().safety.epoch not in (epoch, IDLE_EPOCH)
    assert not bench.safety.latch


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda b: b.safety.driver.note_program(False), "program is stopped"),
        (lambda b: [b.safety.driver.note_program(on) for on in (False, True)], "was stopped"),
        (lambda b: setattr(b.safety.driver, "speed_percent", 0.0), "scaling is zero"),
        (lambda b: b.run(13, joints=False), "stale"),
        (lambda b: b.run(20, tilt=(-0.1, 0), follow=False), "stood still while the commands"),
        (lambda b: b.run(13, joints=1), "stamps stand still"),
        (lambda b: setattr(b, "joints", b.joints + 0.3), "following error"),
        (lambda b: b.second_publisher(), "2 publishers"),
        (lambda b: setattr(b.safety.motion, "is_singular", lambda _: True), "singular"),
    ],
)
def test_a_hard_fault_stops_the_stream_at_once_and_latches(fault, message):
    bench = Bench().enabled()
    fault(bench)
    assert bench.run(3) == []
    assert message in bench.safety.latch
    bench.safety.driver.note_program(True)
    bench.safety.driver.speed_percent = 100.0
    assert bench.run(30) == []


def test_frozen_joints_cannot_be_enabled_after_a_jog():
    bench = Bench()
    bench.run(10, joints=2)
    with pytest.raises(UserError, match="stamps stand still"):
        bench.safety.enable(bench.now)


def test_joints_that_stood_still_must_move_before_it_is_enabled_again():
    bench = Bench().enabled()
    bench.run(10, (0, 0))
    bench.run(30, follow=False)
    with pytest.raises(UserError, match="jog the arm"):
        bench.safety.enable(bench.now)
    bench.joints = HOME + 0.001
    bench.run(40)
    assert bench.enabled().safety.state is State.ACTIVE


def test_enabling_needs_the_ball():
    bench = Bench()
    bench.run(6, ball=False)
    with pytest.raises(UserError, match="ball is not seen"):
        bench.safety.enable(bench.now)


@pytest.mark.parametrize(
    ("ball", "message"), [((80.0, -20.0), "give metres"), ((0.1, 0.05), "stands still")]
)
def test_what_cannot_be_the_ball_does_not_hold_the_plate_tilted(ball, message):
    bench = Bench().enabled()
    assert (bench.run(30, (0.15, 0), ball=ball)[-1] == HOME).all()
    bench.run(30, (0.15, 0), ball=ball)
    assert message in bench.safety.latch


def test_a_ball_that_friction_holds_is_still_a_ball():
    bench = Bench().enabled()
    bench.run(10, (0.02, 0))
    bench.run(300, (0.02, 0), ball=(0.1, 0.05))
    assert bench.safety.state is State.ACTIVE and not bench.safety.levelling


def test_a_real_driver_keeps_its_interlocks_under_mock_hardware_and_is_never_told_to_set_it():
    bench = Bench(RIG.changed({"driver": {"mock_hardware": True}})).enabled()
    bench.safety.driver.note_program(False)
    assert bench.run(2) == []
    advice = Safety(RIG).driver.program_problem()
    assert "play External Control" in advice and "mock" not in advice


def test_a_short_gap_in_the_joints_only_pauses_the_stream():
    bench = Bench().enabled()
    bench.run(2, joints=False)
    assert bench.run(7, joints=False) == []
    assert len(bench.run(5)) == 5 and not bench.safety.latch


def test_an_arm_that_was_moved_during_such_a_gap_is_not_pulled_back():
    bench = Bench().enabled()
    bench.run(9, joints=False)
    bench.joints = bench.joints + 0.3
    assert bench.run(5) == [] and "following error" in bench.safety.latch


def test_a_killed_controllers_replacement_is_no_second_publisher():
    publishers = CommandPublishers()
    for start, listed in ((0, 1), (3, 2)):  # DDS still lists the first
        for tick in range(30):
            publishers.note_count(now := start + tick * DT, listed)
            publishers.note_command(now, round(1e9 * now), tick + 1)
            assert publishers.problem(now) == ""
    publishers.note_count(now, 3)
    assert "3 publishers" in publishers.problem(now)


def test_a_singular_home_cannot_be_enabled():
    stretched = [0, -90, 0, 0, 90, 0]
    bench = Bench(RIG.changed({"arm": {"home_deg": stretched}}), np.radians(stretched))
    with pytest.raises(UserError, match="singular"):
        bench.safety.enable(bench.now)


@pytest.mark.parametrize("model", UR_LENGTHS)
def test_every_model_can_be_enabled_at_home_and_tilts(model):
    bench = Bench(RIG.changed({"arm": {"model": model}})).enabled()
    assert bench.safety.measured_tilt() == pytest.approx([0.1, 0], abs=1e-6)


def test_disabling_levels_first():
    bench = Bench().enabled()
    bench.safety.disable()
    assert (bench.run(10)[-1] == HOME).all()
    assert bench.run(5) == []


anything = st.floats() | st.floats(-0.3, 0.3)
events = st.one_of(
    st.tuples(st.just("tick"), st.tuples(anything, anything), st.just(0.0) | anything),
    st.tuples(st.just("tick"), st.tuples(anything, anything), st.just(0.0)),
    st.tuples(st.just("wait"), st.floats(0, 0.05) | st.floats(0, 100)),
    st.tuples(st.just("jog"), st.integers(0, 5), anything),
    st.tuples(st.just("slider"), st.just(100.0) | anything),
    st.tuples(st.just("program"), st.booleans()),
    st.tuples(st.sampled_from(["enable", "enable", "disable", "home"])),
)
TIGHT = {"safety": {"joint_speed_rad_s": 0.6, "max_from_home_rad": 0.12}, "arm": {"model": "ur3e"}}


@settings(max_examples=150)
@given(st.sampled_from([RIG, RIG.changed(TIGHT)]), st.lists(events, min_size=10, max_size=30))
def test_no_inputs_give_a_command_while_disabled_or_beyond_a_limit(rig, sequence):
    bench, limits = Bench(rig), rig.safety
    safety, previous = bench.safety, None
    for kind, *values in [("enable",), *sequence]:
        if kind in ("enable", "home"):
            try:
                getattr(safety, kind)(bench.now)
                previous = None
            except UserError:
                pass
        elif kind == "disable":
            safety.disable()
        elif kind == "wait":
            bench.now += values[0]
        elif kind == "jog":
            bench.joints = np.where(np.arange(6) == values[0], HOME + values[1], bench.joints)
        elif kind == "slider":
            safety.driver.speed_percent = values[0]
        elif kind == "program":
            safety.driver.note_program(values[0])
        for _ in range(4 if kind == "tick" else 0):
            state, tilt, start = safety.state, safety.motion.tilt, safety.motion.command
            for sent in bench.run(1, values[0], age=values[1]):
                assert state is not State.DISABLED
                assert safety.driver.program_running
                assert safety.driver.speed_percent > 0
                assert np.isfinite(sent).all()
                slow = state in (State.HOMING, State.STARTING)
                speed = limits.homing_speed_rad_s if slow else limits.joint_speed_rad_s
                step = sent - (start if previous is None else previous)
                assert np.abs(step).max() <= (previous is not None) * speed * 1.5 * DT + 1e-9
                previous = sent
                if not slow:
                    commanded = safety.motion.measured_tilt(sent)
                    assert np.linalg.norm(commanded) <= 0.15 + 1e-6
                    assert np.abs(commanded - tilt).max() <= 1.5 * DT + 1e-6
                    assert np.abs(sent - safety.motion.home).max() <= limits.max_from_home_rad


@settings(max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(st.tuples(anything, anything), st.floats(1, 100)), min_size=3, max_size=8),
    st.booleans(),
)
def test_the_robots_setpoint_keeps_to_the_speed_limit_at_any_slider(moves, from_desired):
    bench, update = Bench(), 0
    robot = Driver(JOINTS, HOME, {"lag_s": 0.1})
    bench.safety.enable(began := bench.now)
    for tilt, slider in moves:
        for _ in range(6):
            bench.joints = robot.joints
            while began + update * PERIOD_S < bench.now + DT:
                robot.update()
                update += 1
                # One step at the speed limit, and a message that comes one update early or late.
                assert robot.jump_rad <= 3 * RIG.safety.joint_speed_rad_s * PERIOD_S
            if bench.run(1, tilt, follow=False):
                assert robot.receive(as_message(JOINTS, bench.legs[-1][1])) == ""
            robot.pendant = Pendant(
                speed_slider=slider, interpolate_from_desired_state=from_desired
            )
            bench.safety.driver.note_speed(bench.now, slider)


def test_a_singular_pose_is_noticed_however_slowly_the_arm_nears_it():
    motion = Safety(RIG.changed({"arm": {"model": "ur10e"}})).motion
    path = HOME - np.linspace(0, np.pi / 2, 400)[:, None] * np.eye(6)[2]
    smallest = np.linalg.svd(motion.kinematics.jacobian(path), compute_uv=False)[:, -1]
    assert [motion.is_singular(joints) for joints in path] == (smallest < 0.02).tolist()
    assert smallest[0] > 0.02 > smallest[-1]
