"""The benchmark over real nodes."""

import os
import signal
import sys

import own_classes
import pytest
from commands import (
    ROOT,
    assert_gone,
    assert_same,
    children,
    config_file,
    episodes,
    finish,
    finished,
    start,
    succeed,
    wait_for,
)
from rosbags.rosbag2 import Reader
from tables import from_csv

from ballplate_eval import run_benchmark

PATHS = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "test/support"), *sys.path])}


def test_two_runs_at_once_equal_the_one_process_and_record_every_message(tmp_path):
    chosen = [
        "--config",
        config_file(tmp_path),
        "--domains",
        "full_dr,lab",
        "--episodes",
        5,
    ]
    everyone = ["--controllers", "pid,pid_robust,adaptive,residual,mpc"]
    first = start("benchmark", "--graph", "--out", tmp_path / "a", *chosen, *everyone, "--lanes", 4)
    second = start("benchmark", "--graph", "--out", tmp_path / "b", *chosen)
    succeed("benchmark", "--out", tmp_path / "alone", *chosen, *everyone)
    for process, name in ((first, "a"), (second, "b")):
        status, output = finish(process)
        assert status == 0, output
        assert "RMSE" in output
        assert finished(tmp_path / name)
        assert_same(episodes(tmp_path / name), episodes(tmp_path / "alone"))
    assert len(list((tmp_path / "a/bags").iterdir())) == 10
    bag = tmp_path / "a/bags/full_dr__residual"
    with Reader(bag) as reader:
        counts = {topic: info.msgcount for topic, info in reader.topics.items()}
        stamps = [time for each, time, _ in reader.messages() if each.topic.endswith("command")]
    ticks = (
        "ball/truth ball/measured ball/state plate/state reference tilt/pid tilt/command".split()
    )
    announcements = {"/recorded/episode": 2, "/recorded/episode/domain": 2}
    assert counts == {f"/recorded/{topic}": 2 * 180 for topic in ticks} | announcements
    assert len(set(stamps)) == 2 * 180
    succeed("score", tmp_path / "b/bags/lab__residual")  # the second of its batch's cells
    cut = from_csv(tmp_path / "b/bags/lab__residual/score/episodes.csv")
    rmse = [episodes(tmp_path / "b")["lab", "residual", seed]["rmse_m"] for seed in range(5)]
    assert [row["rmse_m"] for row in cut] == pytest.approx(rmse, abs=1e-12)
    succeed("score", bag)
    scored = from_csv(bag / "score/episodes.csv")
    assert len(scored) == 5
    for row in scored:
        expected = episodes(tmp_path / "a")["full_dr", "residual", row["seed"]] | {
            "source": "truth"
        }
        assert row == pytest.approx({key: expected[key] for key in row}, abs=1e-12, nan_ok=True)


def test_pixels_over_the_graph_equal_pixels_in_one_process(tmp_path):
    config = config_file(
        tmp_path,
        "episode: {ticks: 45}\ndomains: {gappy: {frame_loss: 0.1, camera_latency_s: 0.05, outlier_rate: 0.05}}",
    )
    chosen = ["--config", config, "--sensing", "camera", "--domains", "gappy", "--episodes", 2]
    graph = start(
        "benchmark", "--graph", "--out", tmp_path / "a", "--controllers", "residual", *chosen
    )
    succeed("benchmark", "--out", tmp_path / "b", "--controllers", "residual", *chosen)
    assert finish(graph)[0] == 0
    assert_same(episodes(tmp_path / "a"), episodes(tmp_path / "b"))


def test_a_users_node_and_failing_class_run_in_the_graph(tmp_path):
    status, output = finish(
        start(
            *("benchmark", "--graph", "--out", tmp_path / "run", "--config", config_file(tmp_path)),
            *("--controllers", "faulty:Nan,node,pid", "--domains", "standard", "--episodes", 2),
            *("--node", f"{sys.executable} {ROOT / 'examples/my_node.py'}"),
            env=PATHS,
        )
    )
    assert status == 1
    assert "'faulty:Nan' returned NaN" in output
    rows = episodes(tmp_path / "run")
    assert [name for _, name, _ in rows] == ["node", "node", "pid", "pid"]
    assert rows["standard", "node", 1]["settled_rmse_m"] < 0.02


def test_named_controllers_and_every_signal_are_the_same_over_the_graph(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PATHS["PYTHONPATH"])
    controllers = {
        "soft": {"use": "pid", "kp": 0.3},
        "a half": {"use": "residual", "scale": 0.5},
        "own": {"use": own_classes.Pd, "kd": 0.4},
    }
    common = {"config": {"episode": {"ticks": 40}}, "metrics": [own_classes.effort]}
    graph, alone = (
        run_benchmark(controllers, "lab", 2, out=tmp_path / str(each), graph=each, **common)
        for each in (True, False)
    )
    assert graph.episodes.equals(alone.episodes) and graph.episodes.effort.nunique() == 6
    for name in controllers:
        assert graph.episode("lab", name, 1).equals(alone.episode("lab", name, 1))


def node(process, name):
    return next(each for each in children(process) if f"__node:={name}" in each.cmdline())


@pytest.mark.parametrize(
    ("disturb", "message"),
    [
        (lambda run: os.killpg(run.pid, signal.SIGINT), "Interrupted"),
        (lambda run: os.killpg(run.pid, signal.SIGHUP), "Interrupted"),
        (lambda run: run.terminate(), "Interrupted"),
        (lambda run: run.kill(), "Stopped"),
        (lambda run: node(run, "estimator_node").kill(), "estimator_node was killed"),
        (lambda run: node(run, "pid_node").suspend(), "pid_node stalled"),
    ],
)
def test_an_interrupted_run_keeps_its_cells_and_leaves_no_process(tmp_path, disturb, message):
    out = tmp_path / "run"
    run = start("benchmark", "--graph", "--out", out, "--episodes", 3)
    wait_for(lambda: list(out.glob("bags/*__residual")))
    nodes = children(run)
    disturb(run)
    status, output = finish(run)
    assert status != 0
    assert message in output
    assert_gone(nodes)
    assert not finished(out)
    assert len(episodes(out)) == 9 * 3
    for bag in out.glob("bags/*"):
        with Reader(bag) as reader:
            assert sum(1 for _ in reader.messages()) == reader.message_count
    succeed("report", out)
    assert "did not finish" in (out / "report.html").read_text()
