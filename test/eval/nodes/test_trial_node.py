"""``ballplate trial`` against the twin, in real time."""

import signal

import numpy as np
from commands import episodes, finish, finished, refuse, start, succeed
from live import TRAJECTORY, enable, watched_twin

from ballplate_control.graphs.graph import private_namespace
from ballplate_control.nodes.common import messages as m
from ballplate_eval import open_run


def test_it_waits_for_the_operator_resumes_and_writes_a_benchmarks_folder(tmp_path):
    out = tmp_path / "trial"
    with watched_twin(tmp_path, sensing="position") as twin:
        common = ("trial", "--out", out, "--namespace", twin.graph.namespace)
        first = start(
            *common,
            "--episodes",
            1,
            "--seconds",
            9,
            "--reference",
            "figure8",
            "--seed",
            1,
            "--controllers",
            "pid,residual,most",
        )
        assert any("call arm/enable" in first.stdout.readline() for _ in range(2))
        assert twin.heard[TRAJECTORY] == []
        enable(twin)
        assert "pid, seed 1: done" in first.stdout.readline()
        twin.until(lambda: list(out.glob("attempts/rig__residual/*/*")))
        first.send_signal(signal.SIGHUP)
        assert finish(first)[0] == 130
        twin.until_says("residual_node", "scale 0")
        assert "--resume" in refuse(*common)
        assert "another --seconds" in refuse(*common, "--resume", "--seconds", 3)

        status, output = finish(start(*common, "--resume"))
        assert status == 0, output
        assert "pid, seed 1" not in output and "residual, seed 1: done" in output
        assert np.linalg.norm(twin.after(m.BALL_TRUTH).position) < 0.025
        twin.until_says("residual_node", "scale 0")
    rows = episodes(out)
    assert finished(out) and len(rows) == 6
    for name in ("pid", "residual", "most"):
        on_rig, simulated = rows["rig", name, 1], rows["simulated", name, 1]
        assert (on_rig["steps"], on_rig["reference_period_s"]) == (
            270,
            simulated["reference_period_s"],
        )
        assert on_rig["settled_rmse_m"] < 0.03
    assert rows["simulated", "most", 1]["rmse_m"] != rows["simulated", "residual", 1]["rmse_m"]
    episode = open_run(out).episode("rig", "most", 1)
    assert (
        episode.estimate_x_m - episode.x_m
    ).abs().median() < 0.005 and episode.notna().all().all()
    assert "took turns" in (out / "report.html").read_text()
    succeed("replay", out, "--seconds", 0.2, "--out", tmp_path / "rig.gif")


def test_without_a_rig_it_says_so_and_writes_nothing(tmp_path):
    status, output = finish(
        start("trial", "--out", tmp_path / "a", "--namespace", private_namespace())
    )
    assert status == 1 and "no rig answers" in output
    assert not (tmp_path / "a").exists()
