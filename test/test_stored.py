"""Everything that a release has written opens whole. See stored/README.md."""

import shutil

import numpy as np
import pytest
from commands import ROOT, episodes, refuse, succeed
from tables import from_csv, to_csv

from ballplate_control.controllers.policy import load_policy
from ballplate_control.rig import load_rig
from ballplate_control.yaml_files import read_yaml
from ballplate_eval import open_run
from ballplate_eval.config import load_config
from ballplate_sim.domains import SUITES, Domain

STORED = ROOT / "test/stored/format_1"
SWEEP = (
    "sweep lag_s=0.1,0.2 delay_s=0,0.1 --config settings.yaml --episodes 2 "
    "--controllers pid,residual,pid_robust --policy policy.npz --out"
).split()


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path, dirs_exist_ok=True))


def assert_holds(found, stored, but=(), **tolerance):
    """Every stored row and column is there. A later release may add columns."""
    for row, expected in zip(from_csv(found), from_csv(stored), strict=True):
        for key, value in expected.items():
            near = (
                value if isinstance(value, str) else pytest.approx(value, nan_ok=True, **tolerance)
            )
            assert row[key] == near or key in but, key


def test_a_run_reports_scores_and_replays(tmp_path):
    (tmp_path / "run/summary.csv").unlink()
    succeed("report", "run")
    # The method of these intervals has changed, as the changelog says.
    intervals = ("rmse_m_low", "rmse_m_high", "rmse_diff_m_low", "rmse_diff_m_high")
    assert_holds(tmp_path / "run/summary.csv", STORED / "run/summary.csv", but=intervals)
    with pytest.warns(UserWarning, match="half precision"):
        episode = open_run("run").episode("my lab", "pid", 1)
    error = np.hypot(episode.x_m - episode.reference_x_m, episode.y_m - episode.reference_y_m)
    assert (error**2).mean() ** 0.5 == pytest.approx(open_run("run").episodes.rmse_m[1], rel=0.01)
    page = (tmp_path / "run/report.html").read_text()
    assert page.count("data:image/png") >= 3
    assert "lost_after_s: 0.4" in page
    for name in ("pid", "residual"):
        (bag,) = tmp_path.glob(f"run/bags/*__{name}")
        succeed("score", bag)
        scored = [row["rmse_m"] for row in from_csv(bag / "score/episodes.csv")]
        stored = [episodes(tmp_path / "run")["my lab", name, seed]["rmse_m"] for seed in (0, 1)]
        assert scored == pytest.approx(stored)
    succeed("replay", "run", "--seconds", 0.2, "--out", "run.gif")


def test_a_finished_sweep_is_recognised_and_left_alone(tmp_path):
    assert "has finished" in refuse(*SWEEP, "sweep")
    for file in (STORED / "sweep").iterdir():
        assert (tmp_path / "sweep" / file.name).read_bytes() == file.read_bytes()
    succeed("report", "sweep")
    assert (tmp_path / "sweep/figures/drop_rate_difference.pdf").exists()
    succeed("replay", "sweep", "--controllers", "pid", "--out", "sweep.png")
    assert "no longer does what it did" in refuse("replay", "sweep", "--out", "both.png")


@pytest.mark.parametrize("policy", ["policy.npz", "shipped"])
def test_an_unfinished_sweep_resumes_with_the_parts_that_still_hold(tmp_path, policy):
    stored, sweep = episodes(STORED / "sweep"), tmp_path / "unfinished_sweep"
    old_part = to_csv(
        [row | {"steps": 7} for row in stored.values() if row["controller"] == "residual"]
    )
    (sweep / "parts/residual.0000000.csv").write_bytes(old_part)
    assert "has changed residual" in succeed(
        *(policy if each == "policy.npz" else each for each in SWEEP), sweep
    )
    assert [path.read_bytes() for path in sweep.glob("superseded-*/*.csv")] == [old_part]
    assert list(episodes(sweep)) == list(stored)
    for key, row in episodes(sweep).items():
        kept = ("steps", "lag_s") if row["controller"] == "residual" else stored[key]
        assert [row[name] for name in kept] == pytest.approx(
            [stored[key][name] for name in kept], nan_ok=True
        )
    assert (tmp_path / "unfinished_sweep/maps.png").stat().st_size > 10_000


def test_a_training_folder_resumes_from_its_checkpoint(tmp_path):
    pytest.importorskip("rsl_rl", reason="needs the extra 'train'")
    before = load_policy(tmp_path / "training/policy.npz").info
    succeed("train", "--out", "training", "--resume")
    after = load_policy(tmp_path / "training/policy.npz").info
    assert after.curve[: len(before.curve)] == before.curve != []
    assert (after.curve[-1][0], after.observation) == (25_600, before.observation)


def test_a_policy_keeps_its_weights_and_balances(tmp_path):
    policy, arrays = load_policy(tmp_path / "policy.npz"), np.load("policy.npz")
    assert all((w == arrays[f"weight_{i}"]).all() for i, (w, _) in enumerate(policy.layers))
    chosen = ("--controllers", "residual", "--domains", "high_latency", "--episodes", 3)
    succeed("benchmark", "--out", "new", "--policy", "policy.npz", *chosen)
    assert all(row["settled_rmse_m"] < 0.003 for row in episodes(tmp_path / "new").values())


@pytest.mark.parametrize("bag", ["rig_bag", "killed_rig_bag"])
def test_a_rigs_bag_gives_the_same_score(tmp_path, bag):
    succeed("score", bag)
    # A few of the truth's stamps are out of order, and release 0.1 did not sort them.
    assert_holds(tmp_path / bag / "score/episodes.csv", STORED / f"expected/{bag}.csv", rel=1e-4)


def test_a_rigs_bag_gives_the_same_fit(tmp_path):
    succeed("identify", "rig_bag")
    found, expected = (
        {key: low for key, (low, _) in load_config(tmp_path / file).domains["my_rig"]}
        for file in ("rig_bag/domain.yaml", "identified.yaml")
    )
    for key in ("gravity_scale", "noise_m", "frame_loss", "tilt_bias_rad"):
        assert found[key] == pytest.approx(expected[key], rel=0.1)
    assert found["rolling_resistance"] == pytest.approx(0.002, rel=0.2)
    # The delay is now whole ticks, and the lag has the rest.
    slowness = [each["delay_s"] + each["lag_s"] for each in (found, expected)]
    assert slowness[0] == pytest.approx(slowness[1], rel=0.1)


def assert_within(stored, loaded):
    for key, value in stored.items():
        if isinstance(value, dict):
            assert_within(value, loaded[key])
        else:
            assert loaded[key] in (value, [value, value]), key


@pytest.mark.parametrize("name", ["settings", "protocol", "rig", "identified"])
def test_a_settings_file_keeps_every_value(tmp_path, name):
    path = tmp_path / f"{name}.yaml"
    assert_within(read_yaml(path), load_config(path).model_dump(mode="json"))
    assert load_rig(path) == load_config(path).rig()


def test_a_files_own_domain_keeps_its_meaning_under_a_name_of_the_rough_suite(tmp_path):
    (tmp_path / "mine.yaml").write_text("episode: {ticks: 2}\ndomains: {lab: {delay_s: 0.1}}")
    assert load_config(tmp_path / "mine.yaml").domains["lab"] == Domain(delay_s=0.1)
    succeed(
        "benchmark",
        "--config",
        "mine.yaml",
        "--episodes",
        1,
        "--controllers",
        "pid",
        "--out",
        "new",
    )
    assert [domain for domain, _, _ in episodes(tmp_path / "new")] == [*SUITES["published"], "lab"]
