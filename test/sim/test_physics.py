import itertools

import mujoco
import numpy as np
import pytest
from scipy import signal

from ballplate_control.geometry import rotation_from_tilt
from ballplate_control.rig import Rig
from ballplate_sim.domains import DOMAINS, KEYS, Domain, draw
from ballplate_sim.plant import Plant
from ballplate_sim.world import JOINTS, QPOS

RIG, DT = Rig(), 1 / 30
WIDE = RIG.changed({"plate": {"size_m": 2}})
IDEAL = {"rolling_resistance": 0, "tilt_bias_rad": 0, "delay_s": 0, "noise_m": 0}


def run(command, ticks, rig=WIDE, speed=0.0, **keys):
    """The plant, and its ball, tilt and measurement at each tick."""
    plant = Plant(rig, [draw(Domain(**IDEAL | keys), 3)], ticks)
    plant.world.push(0, np.array([speed, 0.0]))
    record = []
    for _ in range(ticks):
        record.append([plant.world.ball[0].copy(), plant.world.tilt[0].copy(), plant.measure()[0]])
        plant.step(np.array([command], float))
    return plant, *np.array(record).swapaxes(0, 1)


def acceleration(ball):
    return 2 * np.polyfit(np.arange(len(ball)) * DT, ball, 2)[0]


@pytest.mark.parametrize(("inertia", "k"), [(2 / 3, 3 / 5), (0.4, 5 / 7)])
@pytest.mark.parametrize(
    ("gravity", "tilt"), [(1.0, (0.05, 0)), (0.5, (0, -0.14)), (1.5, (0.004, 0))]
)
def test_a_ball_rolls_at_k_g_sin_tilt(inertia, k, gravity, tilt):
    _, ball, _, _ = run(tilt, 45, ball_inertia=inertia, gravity_scale=gravity, lag_s=0.05)
    expected = k * 9.81 * gravity * np.sin(tilt)
    assert acceleration(ball[20:]) == pytest.approx(expected, abs=0.02 * np.abs(expected).max())


@pytest.mark.parametrize("resistance", [0.0002, 0.002, 0.01])
@pytest.mark.parametrize("mass", [0.002, 0.1])
def test_a_ball_slows_by_k_g_c(resistance, mass):
    _, ball, _, _ = run((0, 0), 60, speed=0.2, rolling_resistance=resistance, ball_mass_kg=mass)
    assert acceleration(ball[5:])[0] == pytest.approx(-0.6 * 9.81 * resistance, rel=0.1)


@pytest.mark.parametrize("resistance", [0.0002, 0.002, 0.01])
def test_a_ball_rests_below_tan_tilt_c_and_rolls_above(resistance):
    resting, rolling = (
        run((fraction * resistance, 0), 150, rolling_resistance=resistance)[1]
        for fraction in (0.9, 1.5)
    )
    assert np.abs(resting[-1] - resting[-31]).max() < 0.0002
    assert acceleration(rolling[40:])[0] == pytest.approx(0.6 * 9.81 * 0.5 * resistance, rel=0.1)


@pytest.mark.parametrize(("delay_s", "ticks"), [(0, 0), (0.0333, 1), (0.0667, 2), (0.2, 6)])
@pytest.mark.parametrize("lag_s", [0.05, 0.15])
def test_the_tilt_follows_a_delayed_first_order_lag(delay_s, ticks, lag_s):
    _, _, tilt, _ = run((0.04, 0), 30, delay_s=delay_s, lag_s=lag_s)
    time = np.maximum(np.arange(30) - ticks, 0) * DT
    # 1 ms more lag would show as 2.7e-4 rad or more.
    assert tilt[:, 0] == pytest.approx(0.04 * (1 - np.exp(-time / lag_s)), abs=5e-5)


def test_the_plant_limits_the_tilt_and_its_rate():
    _, _, tilt, _ = run((3, -4), 20, lag_s=0.01)
    assert np.abs(np.diff(tilt, axis=0)).max() == pytest.approx(DT, rel=0.01)
    assert tilt[-1] == pytest.approx([0.09, -0.12], abs=1e-4)


@pytest.mark.parametrize("arm", ["ur3e", "ur5e", "ur10e"])
def test_mujocos_plate_turns_about_its_centre_as_the_kinematics_say(arm):
    plant, *_ = run((0.1, -0.1), 40, rig=WIDE.changed({"arm": {"model": arm}}), lag_s=0.05)
    model, state = plant.world.models[0], plant.world.state
    data = mujoco.MjData(model)
    data.qpos = state[0, QPOS]
    mujoco.mj_kinematics(model, data)
    pose = plant.world.kinematics.plate_pose(state[:, JOINTS])[0]
    assert data.body("plate").xpos == pytest.approx(pose[:3, 3], abs=1e-9)
    assert data.body("plate").xpos == pytest.approx(np.zeros(3), abs=1e-4)
    expected = rotation_from_tilt(np.array([0.1, -0.1])).ravel()
    assert data.body("plate").xmat == pytest.approx(expected, abs=2e-4)


def test_a_ball_past_the_edge_stays_dropped():
    _, ball, _, measured = run((0.1, 0), 60, rig=RIG)
    last = np.flatnonzero(np.isfinite(ball[:, 0]))[-1]
    assert 0.2 < ball[last, 0] <= 0.2285
    assert last < 45
    assert np.isnan(measured[last + 1 :]).all()


def bias_found(**keys):
    return np.linalg.norm(acceleration(run((0, 0), 40, **keys)[1])) / (0.6 * 9.81)


def slip_found(**keys):
    """A sliding ball gains g (sin - friction cos)."""
    ball = run((0.14, 0), 30, lag_s=0.02, **keys)[1]
    return (np.sin(0.14) - acceleration(ball[12:])[0] / 9.81) / np.cos(0.14)


def noise_found(**keys):
    _, ball, _, measured = run((0, 0), 600, **keys)
    return np.nanstd(measured - ball), np.isnan(measured).mean()


def inertia_found(**keys):
    return 9.81 * np.sin(0.05) / acceleration(run((0.05, 0), 45, lag_s=0.05, **keys)[1][20:])[0]


def ages_found(**keys):
    """Of each frame of a ball that rolls at 0.2 m/s."""
    _, ball, _, measured = run((0, 0), 140, speed=0.2, **keys)
    return (ball - measured)[20:, 0] / 0.2


def outliers_found(**keys):
    _, ball, _, measured = run((0, 0), 600, **keys)
    distances = np.linalg.norm(measured - ball, axis=1)
    assert set(distances.round(6)) == {0, 0.04}
    assert np.abs((measured - ball).mean(axis=0)).max() < 0.003
    return (distances > 0).mean()


def dome_found(**keys):
    """On a dome x'' = w² x, with w² = 2 k g dome / (half side)², so a ball leaves as cosh(w t)."""
    distances = np.linalg.norm(run((0, 0), 91, rig=RIG, **keys)[1], axis=1)
    return (np.arccosh(distances[90] / distances[0]) / 3) ** 2 * 0.2285**2 / (2 * 5.886)


def waviness_found(**keys):
    """Three waves of slope s give a mean square slope of 3 s² / 2."""
    plant = Plant(WIDE, [draw(Domain(**IDEAL | keys), seed) for seed in range(60)], 60)
    path = []
    for lane in range(60):
        plant.world.push(lane, np.array([0.1, 0]))
    for _ in range(60):
        plant.step(np.zeros((60, 2)))
        path.append(plant.world.ball)
    slopes = np.diff(path[5:], 2, axis=0) / DT**2 / 5.886
    return np.sqrt(np.square(slopes).sum(axis=2).mean() / 1.5)


def imbalance_found(**keys):
    """A ball that starts from rest gains k g e / r from the level part of e, which is 2/3 of e²."""
    plant = Plant(WIDE, [draw(Domain(**IDEAL | keys), seed) for seed in range(100)], 9)
    path = []
    for _ in range(9):
        plant.step(np.zeros((100, 2)))
        path.append(plant.world.ball)
    gained = acceleration(np.reshape(path[2:], (7, -1))).reshape(-1, 2)
    return 0.02 / 5.886 * np.sqrt(1.5 * np.square(gained).sum(axis=1).mean())


def swing_found(**keys):
    """Without damping, a step peaks after pi T."""
    return np.argmax(run((0.02, 0), 45, lag_s=0, **keys)[2][:, 0]) * DT / np.pi


EFFECTS = {
    "camera_latency_s": (0.085, lambda **keys: ages_found(**keys).mean()),
    "camera_jitter_s": (0.02, lambda **keys: np.ptp(ages_found(camera_latency_s=0.05, **keys)) / 2),
    "outlier_rate": (0.4, outliers_found),
    "dome_m": (0.002, dome_found),
    "waviness_rad": (0.002, waviness_found),
    "imbalance_m": (0.0002, imbalance_found),
    "swing_s": (0.3, swing_found),
    "gravity_scale": (0.7, lambda **keys: 1.6667 / inertia_found(**keys)),
    "friction": (0.03, slip_found),
    "rolling_resistance": (
        0.007,
        lambda **keys: -acceleration(run((0, 0), 40, speed=0.2, **keys)[1])[0] / 5.886,
    ),
    "ball_mass_kg": (
        0.05,
        lambda **keys: run((0, 0), 1, **keys)[0].world.models[0].body("ball").subtreemass[0],
    ),
    "ball_inertia": (0.5, lambda **keys: inertia_found(**keys) - 1),
    "noise_m": (0.004, lambda **keys: noise_found(**keys)[0]),
    "frame_loss": (0.5, lambda **keys: noise_found(**keys)[1]),
    "delay_s": (
        0.3,
        lambda **keys: DT * (np.argmax(run((0.1, 0), 20, **keys)[2][:, 0] > 1e-3) - 1),
    ),
    "lag_s": (0.4, lambda **keys: -19 * DT / np.log(1 - run((0.1, 0), 20, **keys)[2][-1, 0] / 0.1)),
    "tilt_bias_rad": (0.012, bias_found),
    "push_m_s": (
        0.1,
        lambda **keys: np.linalg.norm(np.diff(run((0, 0), 190, **keys)[1][-2:], axis=0)) / DT,
    ),
}


@pytest.mark.parametrize("key", KEYS)
def test_each_domain_key_reaches_the_model(key):
    value, measure = EFFECTS[key]
    assert measure(**{key: value}) == pytest.approx(value, rel=0.1)


def test_a_seed_fixes_its_draws_whatever_the_other_keys_are():
    one = draw(Domain(noise_m=(0, 0.005)), 7)
    other = draw(Domain(noise_m=(0, 0.005), gravity_scale=(0.5, 1.5)), 7)
    assert one.values["noise_m"] == other.values["noise_m"]
    starts = np.linalg.norm([draw(Domain(), seed).start_m for seed in range(400)], axis=1)
    assert np.percentile(starts, [0, 50, 100]) == pytest.approx([0, 0.01, 0.02], abs=0.0012)


def test_the_noise_does_not_depend_on_how_much_is_drawn_at_a_time():
    episode = draw(DOMAINS["lab"].changed({"frame_loss": 0.2, "outlier_rate": 0.3}), 7)
    short, long = (Plant(RIG, [episode], ticks) for ticks in (3, 600))
    for _ in range(20):
        np.testing.assert_array_equal(short.measure(), long.measure())
        for plant in (short, long):
            plant.step(np.zeros((1, 2)))


@pytest.mark.parametrize(("lag_s", "swing_s"), [(0.1, 0.1), (0.1, 0.05), (0.15, 0.02)])
def test_a_springy_arm_follows_its_equation(lag_s, swing_s):
    tilt = run((0.03, 0), 40, lag_s=lag_s, swing_s=swing_s)[2][:, 0]
    expected = signal.step(([1], [swing_s**2, lag_s, 1]), T=np.arange(40) * DT)[1]
    assert tilt == pytest.approx(0.03 * expected, abs=5e-5)


def test_an_imbalanced_ball_moves_as_one_whose_centre_of_mass_mujoco_offsets():
    plant, ball, _, _ = run((0, 0), 90, speed=0.06, imbalance_m=0.0002)
    inertia = 0.6667 * 0.0027 * 0.02**2
    model = mujoco.MjModel.from_xml_string(f"""
    <mujoco><option timestep="{DT / 40}" cone="elliptic" tolerance="1e-12"/><worldbody>
      <geom type="plane" size="1 1 1" solimp="0.99 0.99 0.001"/>
      <body pos="{ball[0, 0]} {ball[0, 1]} 0.02"><freejoint/><geom size="0.02" solimp="0.99 0.99 0.001"/>
        <inertial pos="{" ".join(map(str, plant.world.flaws.imbalance[0]))}" mass="0.0027"
          diaginertia="{inertia} {inertia} {inertia}"/></body></worldbody></mujoco>""")
    data, path = mujoco.MjData(model), []
    data.qvel[[0, 4]] = 0.06, 0.06 / 0.02
    for _ in range(90):
        path.append(data.qpos[:2].copy())
        mujoco.mj_step(model, data, nstep=40)
    effect = np.abs(path - run((0, 0), 90, speed=0.06)[1]).max()
    assert effect > 0.02
    assert np.abs(ball - path).max() < 0.05 * effect


def test_friction_holds_a_ball_against_its_flaws():
    flaws = {"dome_m": 0.002, "waviness_rad": 0.001, "imbalance_m": 0.0001}
    ball = run((0, 0), 150, rig=RIG, rolling_resistance=0.012, **flaws)[1]
    assert np.abs(ball[-1] - ball[-31]).max() < 0.0002


def test_a_rough_neighbour_changes_no_bit_of_a_lane():
    alone, beside = (
        Plant(RIG, [draw(DOMAINS[name], 3) for name in names], 40)
        for names in (["full_dr"], ["full_dr", "lab"])
    )
    for _ in range(40):
        for plant in (alone, beside):
            plant.step(np.full((len(plant.world.ball), 2), 0.01))
        assert (alone.measure()[0] == beside.measure()[0]).all()


@pytest.mark.parametrize("rate_hz", [10, 30, 120])
@pytest.mark.parametrize(("radius_m", "size_m"), [(0.003, 0.457), (0.02, 2), (0.1, 0.457)])
def test_at_the_settings_limits_the_ball_still_rolls_as_it_should(rate_hz, radius_m, size_m):
    plate = {"size_m": size_m, "thickness_m": 0.001}
    rig = Rig().changed(
        {"control": {"rate_hz": rate_hz}, "ball": {"radius_m": radius_m}, "plate": plate}
    )
    cases = list(itertools.product((0.2, 5), (0.0005, 2), (0.1, 1), (0, 0.005)))
    keys = ("gravity_scale", "ball_mass_kg", "ball_inertia", "rolling_resistance")
    draws = [
        draw(Domain(**dict(zip(keys, each, strict=True)), tilt_bias_rad=0, lag_s=0.03), 0)
        for each in cases
    ]
    plant, places = Plant(rig, draws, 100), []
    for _ in range(4):
        for _ in range(rate_hz // 5):
            plant.step(np.tile([0.012, 0], (len(draws), 1)))
        places.append(plant.world.ball[:, 0])
    expected = [9.81 * g / (1 + inertia) * (0.012 - c) for g, _, inertia, c in cases]
    assert np.diff(places, 2, axis=0)[-1] / 0.2**2 == pytest.approx(expected, rel=0.04)
