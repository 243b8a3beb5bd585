"""The observer, on the simulator of equations in benchmarks/, which shares no code with MuJoCo's."""

from dataclasses import replace

import numpy as np
import pytest
from analytic_plant import RIG, simulate
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

from ballplate_control.arrays import ALL
from ballplate_control.controllers.factory import make_controller
from ballplate_control.estimation.innovations import Innovations
from ballplate_control.estimation.observer import Observer
from ballplate_control.estimation.rolling import Wobble
from ballplate_sim.domains import Domain, draw

SEEDS = [4, 5, 9, 10]


class Watched:
    """The MPC, with an observer beside it whose estimates are kept."""

    def __init__(self, lanes, rig=RIG, alter=lambda index, tick: tick):
        self.mpc, self.observer = make_controller("mpc", rig, lanes), Observer(rig, lanes)
        self.estimates, self.tilts, self.alter = [], [], alter

    def step(self, tick):
        tick = self.alter(len(self.tilts), tick)
        self.estimates.append(self.observer.step(tick))
        self.tilts.append(tick.tilt)
        self.observer.record(command := self.mpc.step(tick))
        return command


def watch(ticks=300, shape="circle", rig=RIG, alter=lambda index, tick: tick, **keys):
    watched = Watched(len(SEEDS), rig, alter)
    rigs = [draw(Domain(**keys), seed).values for seed in SEEDS]
    watched.errors = simulate(watched, rigs, [shape] * len(SEEDS), SEEDS, ticks)[0]
    watched.last = watched.estimates[-1]
    return watched


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize(
    ("gravity", "delay", "lag", "noise"),
    [(0.5, 0, 0.04, 0.001), (1.0, 6, 0.15, 0.002), (1.45, 3, 0.2, 0.004)],
)
def test_it_finds_the_rig_and_predicts_the_tilt(gravity, delay, lag, noise):
    run = watch(gravity_scale=gravity, delay_s=delay / 30, lag_s=lag, noise_m=noise)
    assert run.last.delay_s == pytest.approx(delay / 30, abs=0.003)
    assert run.last.gain == pytest.approx(5.886 * gravity, rel=0.12)
    assert run.last.lag_s == pytest.approx(lag, rel=0.08)
    assert run.last.noise_m == pytest.approx(noise, rel=0.3)
    assert run.estimates[200].next_tilt == pytest.approx(run.tilts[200 + delay], abs=3e-4)


@pytest.mark.parametrize("guess", [0, 0.12])
@pytest.mark.parametrize("latency", [0, 0.085, 0.17])
def test_it_finds_the_cameras_latency_whatever_the_first_guess(latency, guess):
    rig = RIG.changed({"camera": {"latency_s": guess}})
    run = watch(rig=rig, camera_latency_s=latency, lag_s=0.06, noise_m=0.001)
    assert run.estimates[0].latency_s == pytest.approx(guess or 0.05)
    assert run.last.latency_s == pytest.approx(latency, abs=0.012)
    assert rms(run.errors[150:]) < 0.002


def test_a_latency_that_rises_on_a_steady_path_is_learnt_until_the_swinging_stops():
    seen = []

    def later(index, tick):
        seen.append(tick.measured)
        return replace(tick, measured=seen[-4]) if index > 900 else tick

    run = watch(1800, alter=later, noise_m=0.001)
    assert (run.last.latency_s > run.estimates[900].latency_s + 0.015).all()
    assert np.linalg.norm(np.diff(run.tilts[1500:], axis=0), axis=2).max() < 0.2 / 30
    assert run.errors[1500:].max() < 0.015


@pytest.mark.parametrize("ticks", [[0], [1], [200], [200, 202, 230]])
def test_outliers_do_not_move_the_ball(ticks):
    def with_outliers(index, tick):
        return replace(tick, measured=tick.measured + 0.03 * (index in ticks))

    assert watch(alter=with_outliers).errors[150:].max() < 1.3 * watch().errors[150:].max()


def test_a_ball_that_really_jumps_is_followed_at_once():
    def moved(index, tick):
        return replace(tick, measured=tick.measured + np.array([0.04 * (index >= 200), 0]))

    before, after = (watch(shape="hold", alter=moved).estimates[index] for index in (199, 202))
    assert after.position[:, 0] - before.position[:, 0] == pytest.approx(0.04, abs=0.008)
    assert after.gain == pytest.approx(before.gain, rel=0.05)


def test_it_learns_a_dome():
    run = watch(450, "figure8", dome_m=0.002, tilt_bias_rad=0, noise_m=0.001)
    expected = 2 * 5.886 * 0.002 / 0.2285**2 * run.last.next_position
    assert np.abs(expected).max() > 0.03
    assert run.last.slope == pytest.approx(expected, abs=0.01)


def test_it_learns_an_imbalance_and_follows_the_surfaces_roughness():
    good, lopsided, wavy = (
        watch(450, noise_m=0.0005, **keys)
        for keys in ({}, {"imbalance_m": 0.0002}, {"waviness_rad": 0.002})
    )
    sizes = [
        rms(np.array([e.wobble.acceleration for e in run.estimates[150:]]))
        for run in (good, lopsided)
    ]
    # k g e / r in a random direction, so a third of its square lies along each axis
    assert sizes[1] == pytest.approx(5.886 * 0.01 / 3**0.5, rel=0.25)
    assert sizes[0] < 0.2 * sizes[1]
    assert rms(lopsided.errors[150:]) < 0.001
    assert wavy.last.roughness.min() > 5 * good.last.roughness.max()


def test_nothing_winds_up_at_rest():
    run = watch(3600, "hold", rolling_resistance=0.01, noise_m=0.0003)
    early = run.estimates[300]
    assert run.last.gain == pytest.approx(early.gain, rel=0.02)
    assert run.last.latency_s == pytest.approx(early.latency_s, abs=0.002)
    assert run.last.lag_s == pytest.approx(0.15, rel=0.05)
    assert (run.last.gain_sigma <= 1.02 * early.gain_sigma).all()
    assert run.errors[1800:].max() < 0.001


def test_noise_is_not_taken_for_a_push_at_rest_but_a_push_is_noticed():
    def widened(speed_m_s, lanes=200):
        """How often the filter loosens, for innovations of 2 mm of noise and this push."""
        random, innovations, count = np.random.default_rng(0), Innovations(1 / 30, lanes), 0
        innovations.reset(ALL)
        for tick in range(600):
            offset, covariance = speed_m_s / 30 * max(tick - 594, 0), np.zeros((lanes, 4, 4))
            innovation = random.normal(offset, 0.002, (lanes, 2))
            innovations.screen(
                innovation, np.ones((lanes, 1), bool), covariance, 0 * innovation[:, :1]
            )
            count += covariance.any(axis=(1, 2)) * (tick > 90)
        return count

    assert not widened(0).any()
    assert widened(0.1).all()


@given(st.floats(0.001, 0.3), st.floats(0, 6.28), st.tuples(*[st.floats(-0.1, 0.1)] * 3))
def test_the_wobble_is_the_imbalance_turned_with_the_ball(speed, angle, imbalance):
    velocity, times = speed * np.array([np.cos(angle), np.sin(angle)]), np.linspace(0, 1, 2001)
    turns = np.outer(times, [-velocity[1], velocity[0], 0]) / 0.02
    acceleration = Rotation.from_rotvec(turns).apply(np.array(imbalance))[:, :2]
    once = cumulative_trapezoid(acceleration, times, axis=0, initial=0)
    twice = cumulative_trapezoid(once, times, axis=0, initial=0)
    wobble = Wobble(np.array([imbalance]), velocity[None], 0.02)
    assert np.array(wobble.integrals(times[None]))[:, 0] == pytest.approx(
        np.array([once, twice]), abs=2e-5
    )
    wobble.advance(np.array([[0.5]]))
    assert wobble.acceleration[0] == pytest.approx(acceleration[1000], abs=2e-5)
    assert wobble.rate[0] == pytest.approx(np.gradient(acceleration, times, axis=0)[1000], abs=1e-3)
