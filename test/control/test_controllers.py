import numpy as np
import pytest
from analytic import DT, RIG, closed_loop, tick_at
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.arrays import limit_norm
from ballplate_control.controllers import make_controller
from ballplate_control.live_residual import LiveResidual
from ballplate_control.observer import Observer
from ballplate_control.pid import Pid, PidSettings
from ballplate_control.policy import Policy, load_policy
from ballplate_control.residual import Residual, ResidualPid

POLICY = load_policy()


def make(name, lanes):
    return (
        ResidualPid(RIG, lanes, POLICY) if name == "residual" else make_controller(name, RIG, lanes)
    )


def test_the_pid_follows_the_protocols_formula_and_clamps():
    pid, tick = Pid(RIG.pid, DT, 1), tick_at((0, 0), velocity=(0.1, 0), target=(0.1, -0.01))
    expected = [0.07 + 0.25 * 0.02 * DT - 0.06, -0.007 - 0.25 * 0.01 * DT]
    assert pid.step(tick)[0] == pytest.approx(expected)
    for _ in range(400):
        pid.step(tick)
    assert pid.integral[0] == pytest.approx([0.03, -0.03])


@pytest.mark.parametrize("name", ["pid", "residual", "mpc"])
def test_a_lost_ball_gives_a_level_plate_and_control_resumes(name):
    controller = make(name, 1)
    controller.step(tick_at((0.1, 0)))
    assert controller.step(tick_at((np.nan, np.nan), (np.nan, np.nan))).tolist() == [[0, 0]]
    assert controller.step(tick_at((-0.1, 0)))[0, 0] > 0.01


def test_a_zero_policy_is_the_pid_bit_for_bit():
    zero = Policy([(0 * weight, 0 * bias) for weight, bias in POLICY.layers], POLICY.info)
    pid = Pid(RIG.pid, DT, 3)
    _, expected = closed_loop(lambda tick: limit_norm(pid.step(tick), 0.15), range(3), ticks=60)
    assert (closed_loop(ResidualPid(RIG, 3, zero).step, range(3), ticks=60)[1] == expected).all()


@given(st.floats(), st.floats(), st.floats(-0.5, 0.5))
def test_no_action_moves_the_command_beyond_its_bounds(x, y, pid_x):
    pid = np.array([[pid_x, 0.0]])
    command = Residual(RIG, 1).command(tick_at((0, 0)), pid, np.array([[x, y]]))
    assert np.linalg.norm(command) <= 0.15 + 1e-12
    assert abs(pid_x) > 0.09 or np.abs(command - pid).max() <= 0.045 + 1e-12


@pytest.mark.parametrize(
    ("gain", "delay", "lag", "noise"),
    [(3.0, 0, 0.04, 0.001), (5.9, 6, 0.15, 0.002), (8.5, 3, 0.2, 0.004)],
)
def test_the_observer_finds_the_rig_and_predicts_the_tilt(gain, delay, lag, noise):
    observer, mpc, beliefs, tilts = Observer(RIG.control, 0.02, 1), make("mpc", 1), [], []

    def step(tick):
        beliefs.append(observer.step(tick))
        tilts.append(tick.tilt)
        observer.record(command := mpc.step(tick))
        return command

    closed_loop(step, gain=gain, delay=delay, lag=lag, noise=noise)
    last = beliefs[-1]
    assert last.delay_s.item() == pytest.approx(delay * DT, abs=0.003)
    assert [last.gain.item(), last.lag_s.item()] == pytest.approx([gain, lag], rel=0.08)
    assert last.noise_m.item() == pytest.approx(noise, rel=0.3)
    assert beliefs[200].next_tilt == pytest.approx(tilts[200 + delay], abs=3e-4)


@pytest.mark.parametrize("name", ["residual", "mpc"])
def test_it_tracks_through_a_long_delay_and_a_push_on_another_simulator(name):
    errors, commands = closed_loop(make(name, 4).step, range(4), 450, delay=6, kick=(200, 0.06))
    assert np.linalg.norm(commands, axis=2).max() <= 0.15 + 1e-12
    assert errors[200:].max() < 0.06
    assert np.sqrt(np.mean(errors[330:] ** 2)) < 0.004


def run_live(live, ticks):
    pid = np.array([[0.05, 0.0]])
    return np.array(
        [live.step(tick_at((0.1, 0.1)), pid, 0 * pid)[0] - pid[0] for _ in range(ticks)]
    )


def test_other_gains_ramp_the_residual_to_zero_and_back():
    live = LiveResidual(RIG, POLICY)
    assert np.abs(run_live(live, 1)).max() > 0.01
    live.note_gains(PidSettings(kp=2))
    sizes = np.abs(run_live(live, 17)).max(axis=1)
    assert sizes[0] > 0.01
    assert sizes[-1] == 0
    assert "pid.kp = 0.7, not 2" in live.fault
    live.note_gains(RIG.pid)
    run_live(live, 16)
    assert (live.fault, live.share) == ("", 1)


def test_a_policy_that_gives_nan_ramps_to_zero_until_the_next_epoch():
    outputs = iter([np.ones((1, 2))] + 20 * [np.full((1, 2), np.nan)])

    class Failing(Policy):
        def __call__(self, observation):
            return next(outputs)

    live = LiveResidual(RIG, Failing([], POLICY.info))
    corrections = run_live(live, 18)[:, 0]
    assert corrections == pytest.approx(np.maximum(0.045 - 0.003 * np.arange(18), 0))
    assert "not finite" in live.fault
    live.restart(1)
    assert not live.fault
