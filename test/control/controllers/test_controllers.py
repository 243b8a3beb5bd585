import numpy as np
import pytest
from analytic import DT, RIG, closed_loop, tick_at
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.arrays import limit_norm
from ballplate_control.controllers.factory import make_controller
from ballplate_control.controllers.features import FEATURES, columns
from ballplate_control.controllers.policy import Policy, load_policy
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.controllers.residual import Residual
from ballplate_control.estimation.observer import Observer

POLICY = load_policy()


def make(name, lanes, policy=None):
    return make_controller(name, RIG, lanes, policy)


def open_residual(lanes):
    return Residual(RIG, lanes, RIG.residual, observed=True)


def test_the_pid_follows_the_protocols_formula_and_clamps():
    pid, tick = make("pid", 1), tick_at((0, 0), velocity=(0.1, 0), target=(0.1, -0.01))
    expected = [0.07 + 0.25 * 0.02 * DT - 0.06, -0.007 - 0.25 * 0.01 * DT]
    assert pid.step(tick)[0] == pytest.approx(expected)
    for _ in range(400):
        pid.step(tick)
    assert pid.integral[0] == pytest.approx([0.03, -0.03])


@pytest.mark.parametrize("name", CONTROLLERS)
def test_a_lost_ball_gives_a_level_plate_and_control_resumes(name):
    controller = make(name, 1)
    controller.step(tick_at((0.1, 0)))
    assert controller.step(tick_at((np.nan, np.nan), (np.nan, np.nan))).tolist() == [[0, 0]]
    assert controller.step(tick_at((-0.1, 0)))[0, 0] > 0.01


def test_a_zero_policy_is_the_pid_bit_for_bit():
    zero = Policy([(0 * weight, 0 * bias) for weight, bias in POLICY.layers], POLICY.info)
    pid = make("pid", 3)
    _, expected = closed_loop(lambda tick: limit_norm(pid.step(tick), 0.15), range(3), ticks=60)
    assert (closed_loop(make("residual", 3, zero).step, range(3), ticks=60)[1] == expected).all()


@given(st.floats(), st.floats(), st.floats(-0.5, 0.5))
def test_no_action_moves_the_command_beyond_its_bounds(x, y, pid_x):
    pid = np.array([[pid_x, 0.0]])
    residual = open_residual(1)
    residual.signals(tick_at((0, 0)), (pid, 0 * pid))
    command = residual.act(np.array([[x, y]]))
    assert np.linalg.norm(command) <= 0.15 + 1e-12
    assert abs(pid_x) > 0.09 or np.abs(command - pid).max() <= 0.045 + 1e-12


@pytest.mark.parametrize("name", ["adaptive", "residual", "mpc"])
def test_it_tracks_through_a_long_delay_and_a_push_on_another_simulator(name):
    errors, commands = closed_loop(make(name, 4).step, range(4), 450, delay=6, kick=(200, 0.06))
    assert np.linalg.norm(commands, axis=2).max() <= 0.15 + 1e-12
    assert errors[200:].max() < 0.06
    assert np.sqrt(np.mean(errors[330:] ** 2)) < 0.004


def corrections(residual, actions):
    """Along x, for each tick and lane."""
    lanes = len(actions[0])
    tick, zero = tick_at((0.1, 0.1), lanes=lanes), np.zeros((lanes, 2))
    commands = []
    for action in actions:
        residual.signals(tick, (zero, zero))
        commands.append(residual.act(np.array(action, float))[:, 0])
    return np.array(commands)


def test_a_new_scale_is_reached_by_a_ramp():
    residual, ramp = open_residual(1), np.minimum(0.003 * np.arange(1, 18), 0.045)
    residual.scale = 0.0
    assert corrections(residual, 17 * [[(1, 1)]])[:, 0] == pytest.approx(0.045 - ramp)
    residual.scale = 1.0
    assert corrections(residual, 17 * [[(1, 1)]])[:, 0] == pytest.approx(ramp)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_action_that_is_not_finite_ramps_its_own_lane_to_zero_until_a_reset(bad):
    residual, good = open_residual(2), [(1, 1), (1, 1)]
    found = corrections(residual, [good, [(bad, 1), (1, 1)], *16 * [good]])
    assert found[:, 0] == pytest.approx(np.maximum(0.045 - 0.003 * np.arange(18), 0))
    assert found[:, 1] == pytest.approx(0.045)
    assert residual.failed[:, 0].tolist() == [True, False]
    residual.reset(np.array([0]))
    assert corrections(residual, [good]) == pytest.approx(0.045)


def test_a_pid_that_runs_elsewhere_gives_the_same_bits():
    pid, residual = make("pid", 2), make("residual", 2)
    _, apart = closed_loop(lambda t: residual.step(t, (pid.step(t), pid.integral)), range(2), 60)
    assert (closed_loop(make("residual", 2).step, range(2), 60)[1] == apart).all()


def test_the_linear_law_stays_within_the_residuals_bound_and_is_the_pid_at_scale_zero():
    pid, adaptive, gaps = make("pid", 4), make("adaptive", 4), []
    off = make_controller("adaptive", RIG.changed({"residual": {"scale": 0}}), 4)

    def step(tick):
        base, command = pid.step(tick), adaptive.step(tick)
        assert (off.step(tick) == limit_norm(base, 0.15)).all()
        gaps.extend(np.abs(command - base)[np.linalg.norm(command, axis=1) < 0.149].flat)
        return command

    closed_loop(step, range(4), 100)
    assert max(gaps) == pytest.approx(0.045)


def test_a_policy_of_raw_inputs_runs_no_observer(monkeypatch):
    monkeypatch.delattr(Observer, "step")
    raw = columns(name for name, each in FEATURES.items() if each.raw)
    info = load_policy().info.model_copy(update={"observation": raw})
    policy = Policy([(np.ones((len(raw), 2)), np.zeros(2))], info)
    residual = make_controller("residual", RIG, 1, policy)
    assert np.isfinite([residual.step(tick_at(at)) for at in ((np.nan, np.nan), (0.1, 0))]).all()
    assert not residual.failed.any()
