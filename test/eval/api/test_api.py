"""The Python interface, as a notebook would use it."""

import linecache
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import own_classes
import pytest
from commands import ROOT, finish, refuse, start, succeed

from ballplate_control import Balancer
from ballplate_eval import RunFailed, UserError, merge_runs, open_run, run_benchmark, tune

SHORT = {"episode": {"ticks": 160}}
CELL = """
class Mine:
    def __init__(self, rig, lanes, kp=0.5):
        self.kp = kp
    def step(self, tick):
        path = tick.reference
        return self.kp * (path.position[:, 0] - tick.position) + 0.45 * (path.velocity[:, 0] - tick.velocity)
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def mine():
    """As IPython defines a class: in __main__, from a cell that only linecache holds."""
    names = {"__name__": "a notebook"}
    linecache.cache["<cell 1>"] = (len(CELL), None, CELL.splitlines(True), "<cell 1>")
    exec(compile(CELL, "<cell 1>", "exec"), names)
    return names["Mine"]


@pytest.fixture(scope="module")
def run(tmp_path_factory, mine):
    controllers = {"mine": mine, "soft": {"use": mine, "kp": np.float32(0.25)}, "pid": "pid"}
    domains = {"standard": {}, "late": {"delay_s": 0.5}}
    out = tmp_path_factory.mktemp("run")
    return run_benchmark(
        controllers, domains, 3, config=SHORT, metrics=[own_classes.effort], out=out
    )


def test_a_notebooks_class_runs_and_the_folder_gives_the_same_tables(run):
    again = open_run(run.path)
    assert again.episodes.equals(run.episodes) and again.summary.equals(run.summary)
    assert (len(run.episodes), len(run.summary), len(run.overall)) == (18, 6, 3)
    assert run.episodes.query("domain == 'standard'").rmse_m.nunique() == 9
    assert (run.path / "sources/soft/notebook.py").read_text() == CELL
    assert open_run(run.path, baseline="soft").summary.rmse_diff_m.isna().tolist()[:3] == [
        False,
        True,
        False,
    ]


def test_an_episode_has_every_signal_at_full_precision(run):
    assert run.episodes.dropped.any()
    for row in run.episodes.itertuples():
        episode = run.episode(row.domain, row.controller, row.seed)
        squared = (episode.x_m - episode.reference_x_m) ** 2 + (
            episode.y_m - episode.reference_y_m
        ) ** 2
        assert (len(episode), episode.attrs["dropped"]) == (row.steps, row.dropped)
        assert squared.mean() ** 0.5 == pytest.approx(row.rmse_m, rel=1e-14)
        assert own_classes.effort(episode) == row.effort


def test_the_stored_measurements_give_the_stored_commands():
    episode = run_benchmark("pid", "lab", 1, reference="hold", config=SHORT).episode(
        "lab", "pid", 0
    )
    names = ("measured_{}_m", "tilt_{}_rad", "reference_{}_m", "command_{}_rad")
    *inputs, commands = (episode[[name.format(axis) for axis in "xy"]].values for name in names)
    balancer = Balancer("pid")
    assert [
        balancer.step(*row)[0].tolist() for row in zip(*inputs, strict=True)
    ] == commands.tolist()
    assert 1e-4 < (episode.estimate_x_m - episode.measured_x_m).std() < 0.01


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"controllers": {"a": {"use": own_classes.Pd, "kq": 1}}}, "unknown parameter 'kq'"),
        ({"controllers": {"pid": own_classes.Pd}}, "clashes with the built-in 'pid'"),
        (
            {"controllers": {"a": "pid"}, "config": {"controllers": {"a": {"use": "mpc"}}}},
            "'a' clashes",
        ),
        (
            {"controllers": [own_classes.Pd, partial(own_classes.Pd, kp=1)]},
            "two controllers have the name 'Pd'",
        ),
        ({"controllers": {"a": {"use": own_classes.Pd, "kp": object()}}}, "controllers.a.kp"),
        ({"controllers": {"a": 3}}, "it needs 'use:'"),
        ({"controllers": [lambda rig, lanes: 0], "graph": True}, "the nodes cannot import"),
        ({"baseline": "mpc"}, "unknown baseline 'mpc'; valid: pid, residual"),
        ({"metrics": {"rmse_m": len}}, "clashes with the column rmse_diff_m"),
        ({"metrics": {"a": len, "a_low": len}}, "'a_low' clashes"),
        ({"metrics": [lambda episode: 0]}, "begins with a letter"),
        ({"metrics": [len], "signals": False}, "need the signals"),
        ({"episodes": 2.5}, "episodes: should be a valid integer"),
    ],
)
def test_a_bad_argument_raises_before_anything_is_written(tmp_path, arguments, message):
    if "graph" in arguments:
        pytest.importorskip("rclpy", reason="needs ROS")
    with pytest.raises(UserError, match=re.escape(message)):
        run_benchmark(**arguments)
    assert not list(tmp_path.iterdir())


def test_a_failing_metric_or_controller_is_named_and_all_else_is_kept():
    metrics = {"effort": own_classes.effort, "bad": own_classes.broken, "many": lambda e: e.x_m}
    with ThreadPoolExecutor() as elsewhere, pytest.raises(RunFailed) as caught:
        elsewhere.submit(
            run_benchmark, "faulty:Nan,pid", "lab", 2, config=SHORT, metrics=metrics
        ).result()
    for words in (
        "'faulty:Nan' returned NaN",
        "'bad' raised KeyError",
        "own_classes.py, line",
        "on pid in lab, seed 0",
        "gave shape (160,)",
    ):
        assert words in str(caught.value)
    kept = open_run(caught.value.run.path)
    assert kept.episodes.effort.notna().all() and "bad" not in kept.episodes
    assert kept.add_metrics({"bad": lambda episode: len(episode)}).summary.bad[0] == 160
    assert "effort" in kept.to_latex() and "bad" in (kept.path / "table.md").read_text()
    assert "raised KeyError" in refuse("report", kept.path, "--metrics", "own_classes:broken")


def test_runs_with_the_same_episodes_merge_and_others_are_refused(tmp_path):
    def bench(out, controllers, config=SHORT, domains="lab,standard", **more):
        return run_benchmark(
            controllers, domains, more.pop("episodes", 2), config=config, out=out, **more
        )

    a = bench("a", {"pid": "pid", "own": own_classes.Pd})
    b = bench(
        "b",
        {"own": {"use": own_classes.Pd, "kp": 0.3}, "pid": "pid", "mpc": "mpc"},
        domains="standard,lab",
    )
    assert "own@b" in succeed("report", "a", "b", "--out", "both", "--baseline", "mpc")
    both = open_run("both")
    assert (
        list(both.overall.controller) == ["pid", "own@a", "own@b", "mpc"] and both.baseline == "mpc"
    )
    for run, name in ((a, "own@a"), (b, "own@b")):
        assert both.episode("lab", name, 1).equals(run.episode("lab", "own", 1))
    assert "kp: 0.3" in (both.path / "report.html").read_text()
    for index, (changes, message) in enumerate(
        [
            ({"seed": 1}, "seeds: 0 to 1 against 1 to 2"),
            ({"reference": "hold"}, "reference: circle against hold"),
            (
                {"config": SHORT | {"domains": {"standard": {"lag_s": 0.1}}}},
                "domains.standard.lag_s: (0.15, 0.15) against (0.1, 0.1)",
            ),
            ({"config": {"episode": {"ticks": 9}}}, "episode.ticks: 160 against 9"),
        ]
    ):
        with pytest.raises(UserError, match=re.escape(message)):
            merge_runs(a, bench(f"other{index}", "pid", **changes), out="refused")
    assert not (tmp_path / "refused").exists()


def test_tuning_improves_a_notebooks_class_and_keeps_whole_numbers_whole(mine):
    pytest.importorskip("cma", reason="needs the extra 'train'")
    tuned = tune({"use": mine, "kp": 0.1}, "standard", 3, generations=4, config=SHORT)
    assert tuned.cost_after < 0.9 * tuned.cost_before
    assert tuned.controller == {"use": mine, "kp": tuned.parameters["kp"]}
    slow = {"use": own_classes.Pd, "wait": 6}
    wait = tune(slow, "standard", 2, generations=3, config=SHORT, parameters="wait").parameters[
        "wait"
    ]
    assert type(wait) is int and 0 <= wait < 6
    with pytest.raises(UserError, match="unknown parameter to tune 'label'; valid: kp, kd, wait"):
        tune(slow, parameters=["label"])
    assert "raised ZeroDivisionError" in refuse(
        "tune", "faulty:Tunable", "--out", "t.yaml", "--episodes", 1
    )


def test_the_example_goes_from_a_class_to_a_papers_table(tmp_path):
    pytest.importorskip("cma", reason="needs the extra 'train'")
    script = ROOT / "examples/lqr_paper.py"
    assert len(script.read_text().splitlines()) < 60
    status, output = finish(start(script, 2, command=[sys.executable]))
    assert status == 0, output
    (table,) = tmp_path.glob("results/*/paper.tex")
    assert table.read_text().count(r"\quad minus residual") == 6
    assert "rough suite" in table.read_text() and "published suite" in table.read_text()
    assert (table.parent / "sources").glob(
        "*/lqr_paper.py"
    ).__next__().read_bytes() == script.read_bytes()
