import itertools
import os
import signal

import numpy as np
import pytest
from commands import ROOT, config_file, finish, refuse, start, succeed, wait_for

pytest.importorskip("rsl_rl", reason="needs the extra 'train'")

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ballplate_control.controllers.features import PolicyInput, columns
from ballplate_control.controllers.policy import SHIPPED, Policy, load_policy
from ballplate_eval import run_benchmark
from ballplate_eval.config import Config, load_config, write_config
from ballplate_eval.training.curriculum import (
    HOPELESS,
    Curriculum,
    rolling_gain,
    slowness_s,
    training_draw,
)
from ballplate_eval.training.learner import Learner
from ballplate_eval.training.network import SYMMETRIES, SymmetricMlp, feature_blocks, representation
from ballplate_eval.training_settings import FIRST_TRAINING_SEED, WIDE_RANGES
from ballplate_sim.domains import DOMAINS

LAYOUT = columns(Config().training.features)
SMALL = (
    "training: {lanes: 16, width: 16, minibatch: 128, ranges: {lag_s: [0.1, 0.2]}}\npid: {kp: 0.6}"
)


def test_the_ranges_are_wider_than_the_benchmark_in_every_key():
    for key, (low, high) in WIDE_RANGES:
        values = [end for domain in DOMAINS.values() for end in getattr(domain, key)]
        assert low < min(values) or low == 0
        assert high > max(values)
    curriculum, random = Curriculum(Config()), np.random.default_rng(0)
    assert min(curriculum.next(random).draw.seed for _ in range(20)) >= FIRST_TRAINING_SEED


def test_ppo_learns_and_numpy_equals_the_torch_actor():
    learner = Learner(Config().changed({"training": {"lanes": 256}}), 0)
    assert not learner.layers()[-1][0].any()
    rewards = [learner.update(0.0).reward for _ in range(30)]
    assert np.mean(rewards[-8:]) > np.mean(rewards[4:12])
    policy = Policy(learner.layers(), load_policy().info)
    observations = np.random.default_rng(0).normal(size=(200, len(LAYOUT))).astype(np.float32)
    expected = learner.ppo.actor.mlp(torch.from_numpy(observations)).detach().numpy()
    assert np.abs(expected).max() > 0.1
    assert policy(observations.astype(np.float64)) == pytest.approx(expected, abs=1e-5)


def test_a_new_network_has_the_plates_symmetry():
    blocks = feature_blocks(["error", "gain", "tilt"])
    network, inputs = SymmetricMlp(5, 2, blocks, 16), torch.randn(20, 5)
    torch.nn.init.normal_(network.last)
    for turn, on_input in zip(SYMMETRIES, representation(blocks), strict=True):
        expected = network(inputs).detach().numpy() @ turn.T
        found = network(inputs @ torch.tensor(on_input.T, dtype=torch.float32)).detach().numpy()
        assert found == pytest.approx(expected, abs=1e-5)


def test_episodes_keep_to_the_ranges_and_include_good_rigs_and_slow_cameras():
    narrow = WIDE_RANGES.changed({"camera_latency_s": (0.2, 0.3), "dome_m": (0.001, 0.002)})
    for ranges in (narrow, WIDE_RANGES):
        rigs = [training_draw(ranges, seed, seed % 2).values for seed in range(400)]
        for key, (low, high) in ranges:
            assert all(low - 1e-12 <= rig[key] <= high + 1e-12 for rig in rigs)
    latencies = np.array([rig["camera_latency_s"] for rig in rigs])
    assert (latencies == 0).mean() > 0.3 and (latencies > 0.15).any()
    assert max(rolling_gain(rig) * slowness_s(rig) for rig in rigs) <= HOPELESS
    assert max(rig["gravity_scale"] for rig in rigs) > 1.6


@pytest.mark.parametrize("start_from", [SHIPPED, ROOT / "test/stored/format_1/policy.npz"])
def test_a_run_can_start_from_a_policy(tmp_path, start_from):
    gentle = "training: {lanes: 16, minibatch: 128, learning_rate: 1e-5, inputs: [latency_s]}"
    config = config_file(tmp_path, gentle)
    succeed(
        "train", "--out", tmp_path / "a", "--init", start_from, "--config", config, "--steps", 2048
    )
    before, after = load_policy(start_from), load_policy(tmp_path / "a/policy.npz")
    known = before.info.observation
    assert after.info.observation == list(dict.fromkeys([*known, "latency_s"]))
    inputs = np.random.default_rng(0).normal(size=(50, len(after.info.observation)))
    expected = before(inputs[:, : len(known)])
    assert 0 < np.abs(after(inputs) - expected).max() < 0.05 * np.abs(expected).max()
    succeed("train", "--out", tmp_path / "a", "--resume")
    succeed("train", "--out", tmp_path / "a", "--resume", "--init", start_from, "--config", config)


def test_a_policy_of_another_form_or_rig_cannot_be_the_start(tmp_path):
    policy = load_policy()
    (weight, bias), *rest = policy.layers
    (tmp_path / "p.npz").write_bytes(Policy([(weight[::-1], bias), *rest], policy.info).to_bytes())
    command = ("train", "--out", tmp_path / "a", "--init")
    assert "another form" in refuse(*command, tmp_path / "p.npz")
    for text, message in (
        ("pid: {kp: 1}", "trained for pid.kp"),
        ("training: {width: 8}", "training.width"),
    ):
        assert message in refuse(*command, "shipped", "--config", config_file(tmp_path, text))
    assert not (tmp_path / "a").exists()


def test_the_published_recipe_trains_a_policy_without_the_observer(tmp_path):
    recipe = load_config(ROOT / "config/published_recipe.yaml")
    assert recipe.training.inputs == load_config(ROOT / "config/no_observer.yaml").training.inputs
    assert not PolicyInput(recipe.training.inputs).needs_observer
    write_config(tmp_path / "short.yaml", recipe.changed({"training": {"rollout_ticks": 32}}))
    succeed("train", "--out", tmp_path / "a", "--config", tmp_path / "short.yaml", "--steps", 512)
    assert [w.shape for w, _ in load_policy(tmp_path / "a/policy.npz").layers] == [
        (22, 256),
        (256, 256),
        (256, 2),
    ]


def test_a_run_repeats_from_its_seed_and_takes_the_users_rig(tmp_path):
    config = config_file(tmp_path, SMALL)
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        succeed(
            "train", "--out", tmp_path / name, "--config", config, "--steps", "2e3", "--seed", seed
        )
    a, b, c = ((tmp_path / name / "policy.npz").read_bytes() for name in "abc")
    assert a == b != c
    info = load_policy(tmp_path / "a/policy.npz").info
    assert (info.trained_for["pid.kp"], info.ranges["lag_s"]) == (0.6, (0.1, 0.2))
    assert list((tmp_path / "a/tensorboard").iterdir())
    assert "--resume" in refuse("train", "--out", tmp_path / "a")
    assert "another --steps" in refuse("train", "--out", tmp_path / "a", "--resume", "--seed", 5)
    assert "nothing to resume" in refuse("train", "--out", tmp_path / "d", "--resume")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_resumes_after_ctrl_c_or_a_kill(tmp_path, number):
    out = tmp_path / "run"
    config = config_file(tmp_path, SMALL.replace("lanes:", "checkpoint_s: 0, lanes:"))
    run = start("train", "--out", out, "--config", config, "--steps", 20_480)
    wait_for((out / "policy.npz").exists)
    os.killpg(run.pid, number)
    assert finish(run)[0] != 0
    saved = torch.load(out / "checkpoint.pt", weights_only=True)
    assert 0 < len(saved["curve"]) < 40
    # A run from the start would repeat the same rewards, so the stored ones are marked.
    saved["curve"] = [(steps, -7.0) for steps, _ in saved["curve"]]
    torch.save(saved, out / "checkpoint.pt")
    succeed("train", "--out", out, "--resume")
    curve = load_policy(out / "policy.npz").info.curve
    assert [steps for steps, _ in curve] == list(range(512, 20_481, 512))
    assert curve[: len(saved["curve"])] == saved["curve"]
    # Adam counts four steps an update, over both parts of the run.
    optimizer = torch.load(out / "checkpoint.pt", weights_only=True)["optimizer_state_dict"]
    assert optimizer["state"][1]["step"] == 4 * 40


def test_tuning_improves_a_poor_pid_and_writes_a_config(tmp_path):
    config = config_file(tmp_path, "episode: {ticks: 170}\npid_robust: {kp: 0.1, kd: 0.1}")
    search = ("--domain", "standard", "--episodes", 4, "--generations", 3)
    output = succeed(
        "tune", "pid_robust", "--out", tmp_path / "tuned.yaml", "--config", config, *search
    )
    before, after = (
        float(word)
        for word in output.split("episodes:")[1].split()
        if word[0].isdigit() and "/" not in word
    )
    assert after < 0.9 * before
    assert load_config(tmp_path / "tuned.yaml").pid_robust.kd > 0.1


@pytest.mark.parametrize("base", ["soft", "mpc", "own"])
def test_a_residual_trains_on_any_base_and_shares_a_table_with_the_shipped_one(
    tmp_path, monkeypatch, base
):
    monkeypatch.chdir(tmp_path)
    settings = f"""
        training: {{lanes: 16, width: 16, minibatch: 128, longest_episode_s: 1, shortest_episode_s: 1}}
        episode: {{ticks: 170}}
        controllers:
          soft: {{use: pid, kp: 0.4}}
          own: {{use: "own_classes:Pd", kd: 0.4}}
          mine: {{use: residual, base: {base}, policy: a/policy.npz}}
          none: {{use: mine, scale: 0}}
          misplaced: {{use: residual, policy: a/policy.npz}}
    """
    config = config_file(tmp_path, settings)
    assert "valid: soft" in refuse("train", "--out", "a", "--config", config, "--base", "sfot")
    assert '"base": ' in succeed(
        "train", "--out", "a", "--config", config, "--base", base, "--steps", 2048
    )
    succeed("train", "--out", "a", "--resume")
    run = run_benchmark([base, "mine", "none", "residual"], "standard", 2, config=config)
    alone, mine, off, _ = run.summary.settled_rmse_m
    assert off == pytest.approx(alone, abs=1e-9) and 0 < abs(mine - alone) < 0.01
    assert "the policy was trained" in refuse(
        "benchmark", "--config", config, "--controllers", "misplaced"
    )


def test_a_second_resume_is_refused_while_the_first_runs(tmp_path):
    config = config_file(tmp_path, SMALL.replace("lanes:", "checkpoint_s: 0, lanes:"))
    first = start("train", "--out", tmp_path / "a", "--config", config, "--steps", 1e9)
    try:
        wait_for((tmp_path / "a/policy.npz").exists)
        assert "in use by another" in refuse("train", "--out", tmp_path / "a", "--resume")
    finally:
        first.kill()
        first.communicate()


@pytest.mark.parametrize("value", [np.nan, 1e6])
def test_a_diverged_run_keeps_its_last_good_checkpoint(tmp_path, monkeypatch, value):
    config = config_file(tmp_path, SMALL.replace("lanes:", "checkpoint_s: 0, lanes:"))
    step, calls = torch.optim.Adam.step, itertools.count()

    def diverging(optimizer):
        step(optimizer)
        if next(calls) == 9:  # in the third update
            optimizer.param_groups[0]["params"][1].data.fill_(value)

    monkeypatch.setattr(torch.optim.Adam, "step", diverging)
    assert "diverged after 1,024 steps" in refuse(
        "train", "--out", tmp_path / "a", "--config", config, "--steps", 2048
    )
    assert load_policy(tmp_path / "a/policy.npz").info.curve[-1][0] == 1024
    succeed("train", "--out", tmp_path / "a", "--resume")
    log = EventAccumulator(str(tmp_path / "a/tensorboard")).Reload()
    assert [each.step for each in log.Scalars("reward")] == [512, 1024, 1536, 2048]


@pytest.mark.parametrize(
    "text", ["lanes: 16384, rollout_ticks: 4096", "lanes: 16384, minibatch: 500000, width: 1024"]
)
def test_too_large_a_batch_is_refused(tmp_path, text):
    config = config_file(tmp_path, f"training: {{{text}}}")
    assert "past the limit" in refuse("train", "--out", tmp_path / "a", "--config", config)
    assert not (tmp_path / "a").exists()
