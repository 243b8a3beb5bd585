import copy
import pickle
import re
import sys

import numpy as np
import pytest
from commands import ROOT, finish, start

pytest.importorskip("gymnasium", reason="needs the extra 'train'")

import gymnasium
from gymnasium.utils.env_checker import check_env

from ballplate_control import UserError, agent_controller
from ballplate_eval import RunFailed, open_run, run_benchmark
from ballplate_eval.gym import episode_return

RESIDUAL, TILT = "ballplate/Residual-v0", "ballplate/Tilt-v0"
OWN_BASE = {"controllers": {"own": {"use": "own_classes:Pd", "wait": 1}}}


def law(observation):
    """On the first two features, which are errors of position and velocity. It reads all the rest too."""
    return (
        0.2 * observation[..., :2]
        + 0.5 * observation[..., 2:4]
        + 0.002 * np.tanh(observation).sum(-1)[..., None]
    )


@pytest.mark.parametrize(
    ("name", "inputs", "width"),
    [(RESIDUAL, None, 47), (RESIDUAL, "raw", 22), (TILT, "observer", 45), (TILT, "raw", 18)],
)
def test_it_passes_gymnasiums_checker(name, inputs, width):
    environment = gymnasium.make(f"ballplate_eval.gym:{name}", inputs=inputs, render_mode=None)
    check_env(environment.unwrapped, skip_render_check=inputs is not None)
    assert environment.reset(seed=1)[0].shape == (width,)


@pytest.mark.parametrize(
    ("name", "options", "dropped"),
    [
        (RESIDUAL, {"domain": "lab"}, False),
        (RESIDUAL, {"domain": "high_latency", "inputs": "raw"}, True),
        (
            RESIDUAL,
            {"domain": "sticky", "base": "own", "reference": ROOT / "examples/triangle.csv"},
            False,
        ),
        (TILT, {"domain": "full_dr", "inputs": "raw", "reference": "square"}, False),
    ],
)
def test_an_agent_sees_and_earns_the_same_in_its_environment_and_the_benchmark(
    tmp_path, name, options, dropped
):
    environment, seen, fed = gymnasium.make(name, config=OWN_BASE, **options), [], []
    (observation, info), total, ended, truth = environment.reset(options={"seed": 4}), 0, False, []
    while not ended:
        seen.append(observation)
        truth.append([info["t_s"], *info["ball_m"], *info["reference_m"], *info["tilt_rad"]])
        observation, reward, terminated, truncated, info = environment.step(law(observation))
        total, ended = total + reward, terminated or truncated

    def agent(observation):
        fed.append(observation)
        return law(observation)

    adapter = agent_controller(agent, name, options.get("inputs", "observer"), options.get("base"))
    assert adapter == environment.unwrapped.controller(agent)
    run = run_benchmark(
        {"agent": adapter},
        options["domain"],
        1,
        seed=4,
        reference=options.get("reference", "circle"),
        config=OWN_BASE,
        metrics=[episode_return],
        out=tmp_path,
    )
    (row,) = run.episodes.itertuples()
    assert (row.dropped, terminated, row.steps) == (dropped, dropped, len(seen))
    assert np.array_equal(fed[: len(seen)], seen) and fed[0].dtype == np.float32
    assert np.array_equal(run.episode(options["domain"], "agent", 4).values[:, :7], truth)
    assert row.episode_return == pytest.approx(total, rel=1e-12)
    assert (info["seed"], info["domain"]["lag_s"]) == (4, row.lag_s)


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda o: o[:3], "two numbers"), (lambda o: [np.nan, 0], "not finite")],
)
def test_a_bad_action_in_the_benchmark_is_an_error(tmp_path, function, message):
    with pytest.raises(RunFailed, match=message):
        run_benchmark({"a": agent_controller(function)}, "standard", 2, out=tmp_path)


def test_a_configs_domain_length_and_shape_act_and_so_do_resets_options():
    config = {
        "domains": {"moon": {"gravity_scale": 0.2}},
        "episode": {"ticks": 7},
        "reference": {"shape": "circle", "size_m": 0.05},
    }
    environment = gymnasium.make(RESIDUAL, config=config)
    for seed in range(3):
        _, info = environment.reset(seed=seed)
        assert (info["domain"]["gravity_scale"], list(info["reference_m"])) == (0.2, [0.05, 0])
        assert info["seed"] >= 1_000_000
        assert [environment.step([0, 0])[3] for _ in range(7)] == 6 * [False] + [True]
    _, info = environment.reset(options={"domain": {"lag_s": 0.3}, "reference": "figure8"})
    assert (
        info["domain"]["lag_s"],
        info["domain"]["gravity_scale"],
        list(info["reference_m"]),
    ) == (0.3, 1, [0, 0])
    assert environment.reset()[1]["domain"]["gravity_scale"] == 0.2


@pytest.mark.parametrize(
    ("made", "options", "message"),
    [
        ({"domain": "moon"}, {}, "unknown domain 'moon'; valid: standard"),
        ({"inputs": "pixels"}, {}, "valid: observer, raw"),
        ({"inputs": ["eror"]}, {}, "unknown input 'eror'"),
        ({"base": "pid"}, {}, "has no base"),
        ({"config": {"reference": {"size_m": 0.3}}}, {}, "off the plate"),
        ({}, {"gravity": 2}, "unknown reset option 'gravity'"),
        ({}, {"seed": 2}, "give a domain too"),
        ({}, {"domain": {"gravity": 2}}, "unknown key 'gravity'"),
        ({}, {"reset_mask": [1]}, "reset_mask should be 1 booleans"),
    ],
)
def test_what_cannot_act_is_refused(made, options, message):
    with pytest.raises(UserError, match=re.escape(message)):
        gymnasium.make(TILT, **made).reset(options=options)


def test_the_vector_environment_resets_on_the_step_after_an_end():
    environments = gymnasium.make_vec(RESIDUAL, num_envs=8)
    environments.reset(seed=0)
    ended, ends = np.zeros(8, bool), 0
    for _ in range(300):
        observation, reward, terminated, truncated, info = environments.step(np.zeros((8, 2)))
        assert observation in environments.observation_space
        assert ((info["t_s"] == 0) == ended).all() and not reward[ended].any()
        ended = terminated | truncated
        ends += ended.sum()
    assert ends >= 8


@pytest.mark.parametrize(("mode", "base"), [("NextStep", "pid"), ("Disabled", "own")])
def test_reset_mask_restarts_some_and_leaves_the_others_untouched(mode, base):
    options = {"domain": "lab", "base": base, "config": OWN_BASE}
    many = gymnasium.make_vec(RESIDUAL, 3, autoreset_mode=mode, **options)
    singles = [gymnasium.make(RESIDUAL, **options) for _ in range(3)]
    found = many.reset(options={"seed": 0})[0]
    expected = [each.reset(options={"seed": seed})[0] for seed, each in enumerate(singles)]
    for tick in range(100):
        for lane in {5: [0], 6: [0, 1], 80: [1]}.get(tick, []):
            found = many.reset(options={"seed": [tick] * 3, "reset_mask": np.arange(3) == lane})[0]
            expected[lane] = singles[lane].reset(options={"seed": tick})[0]
        assert found == pytest.approx(np.array(expected), abs=1e-5)
        found = many.step(law(found))[0]
        expected = [each.step(law(own))[0] for each, own in zip(singles, expected, strict=True)]


def test_same_step_gives_the_last_observation_beside_the_first():
    options = {"domain": "standard", "config": {"episode": {"ticks": 2}}}
    same, later = (
        gymnasium.make_vec(TILT, 2, autoreset_mode=mode, **options)
        for mode in ("SameStep", "NextStep")
    )
    steps = [
        [each.reset(seed=0), *(each.step(np.ones((2, 2))) for _ in range(3))]
        for each in (same, later)
    ]
    assert np.array_equal(np.stack(steps[0][2][4]["final_obs"]), steps[1][2][0])
    assert np.array_equal(steps[0][2][0], steps[1][3][0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
@pytest.mark.parametrize("count", [None, 16])
def test_a_copy_goes_on_as_the_original(clone, count):
    options = {
        "reference": ROOT / "examples/triangle.csv",
        "render_mode": None if count else "rgb_array",
    }
    original = (
        gymnasium.make_vec(RESIDUAL, count, **options)
        if count
        else gymnasium.make(RESIDUAL, **options)
    )
    observation = original.step(law(original.reset(seed=3)[0]))[0]
    picture, twin = original.render(), clone(original)
    assert np.array_equal(twin.render(), picture)
    for _ in range(120):
        action = law(observation)
        observation, reward, *_ = original.step(action)
        assert all(map(np.array_equal, twin.step(action), (observation, reward)))
    original.close()
    twin.close()


def test_a_picture_shows_the_orange_ball_where_it_is():
    environment = gymnasium.make(TILT, domain="standard", render_mode="rgb_array")
    places = []
    for push in (1, -1):
        environment.reset(options={"seed": 0})
        for _ in range(22):
            environment.step([push, 0])
        picture = environment.render().astype(int)
        places.append(np.argwhere(picture[..., 0] > picture[..., 2] + 100).mean(axis=0))
    environment.close()
    assert picture.shape == (480, 640, 3) and np.linalg.norm(places[0] - places[1]) > 30


def test_the_example_trains_stable_baselines3_and_benchmarks_the_agent(tmp_path):
    pytest.importorskip("stable_baselines3", reason="needs the extra 'test'")
    status, output = finish(
        start(ROOT / "examples/sb3_agent.py", 30_000, command=[sys.executable], cwd=tmp_path)
    )
    assert status == 0, output
    returns = open_run(next(tmp_path.glob("results/*"))).overall.set_index("controller")["return"]
    assert returns["residual"] > returns["sb3"] != returns["pid"]
