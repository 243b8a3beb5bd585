import html
import os
import re
import shlex
import signal
import sys

import pytest
from commands import assert_gone, children, config_file, finish, refuse, start, succeed, wait_for
from tables import from_csv, to_csv

from ballplate_eval import UserError, open_run, run_benchmark, run_sweep


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    config = config_file(tmp_path_factory.mktemp("sweep"), "episode: {ticks: 75}")
    grid = ["gravity_scale=0.5:1.5:4", "delay_s=0,0.1,0.3"]
    return ["sweep", *grid, "--config", config, "--episodes", 130, "--out"]


@pytest.fixture(scope="module")
def local(arguments, tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    succeed(*arguments, out)
    return out


def assert_equal(folder, other):
    for name in ("episodes.csv", "summary.csv"):
        assert (folder / name).read_bytes() == (other / name).read_bytes()


def test_the_map_shows_where_the_pid_fails(local, arguments):
    rows = {
        (r["controller"], r["gravity_scale"], r["delay_s"]): r
        for r in from_csv(local / "summary.csv")
    }
    assert len(rows) == 24
    assert rows["pid", 1.5, 0.3]["drop_rate"] > 0.5 > rows["pid", 1.5, 0]["drop_rate"]
    assert (local / "maps.png").stat().st_size > 10_000
    assert "has finished" in refuse(*arguments, local)
    assert "repeat its arguments" in refuse(*arguments, local, "--seed", 1)


def test_an_interrupted_sweep_resumes(tmp_path, arguments, local):
    run = start(*arguments, tmp_path)
    first = wait_for(lambda: next(tmp_path.glob("parts/*.csv"), None))
    workers = children(run)
    os.killpg(run.pid, signal.SIGINT)
    assert finish(run)[0] == 130
    assert_gone(workers)
    # A part that is computed again would lose this mark.
    rows = from_csv(first)
    first.write_bytes(to_csv([rows[0] | {"start_x_m": 77.0}, *rows[1:]]))
    assert "differs in --episodes" in refuse(*arguments, tmp_path, "--episodes", 131)
    succeed(*arguments, tmp_path)
    assert (tmp_path / "summary.csv").read_bytes() == (local / "summary.csv").read_bytes()
    found = (tmp_path / "episodes.csv").read_text()
    assert found.count(",77.0,") == 1
    assert (
        found.replace(",77.0,", f",{rows[0]['start_x_m']},") == (local / "episodes.csv").read_text()
    )


def test_a_cluster_that_loses_a_worker_gives_the_local_result(tmp_path, arguments, local):
    distributed = pytest.importorskip("distributed", reason="needs the extra 'cluster'")
    with distributed.LocalCluster(
        n_workers=0, processes=True, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        options = [
            "--host",
            "127.0.0.1",
            "--nthreads",
            1,
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        workers = [start(*options, command=command) for _ in range(2)]
        try:
            wait_for(lambda: len(cluster.scheduler.workers) == 2)
            run = start(*arguments, tmp_path, "--scheduler", cluster.scheduler_address)
            wait_for(lambda: any(tmp_path.glob("parts/*.csv")))
            workers[0].kill()
            status, output = finish(run)
        finally:
            for worker in workers:
                worker.kill()
                worker.communicate()
    assert status == 0, output
    assert_equal(tmp_path, local)


def test_one_key_gives_curves_and_a_failing_controller_is_named(tmp_path):
    chosen = (
        "--controllers",
        "pid,faulty:Raises",
        "--episodes",
        1,
        "--config",
        config_file(tmp_path),
    )
    assert "'faulty:Raises' raised" in refuse(
        "sweep", "lag_s=0.1,0.2", "--out", tmp_path / "s", *chosen
    )
    assert [row["lag_s"] for row in from_csv(tmp_path / "s/summary.csv")] == [0.1, 0.2]
    assert (tmp_path / "s/maps.png").exists()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("wind=0:1:3", "valid: gravity_scale"),
        ("lag_s=0.2:0.1:3", "LOW must be below HIGH"),
        ("lag_s=0:1", "expected KEY=LOW:HIGH:COUNT"),
        ("lag_s=nan", "finite"),
        ("delay_s=0:5:3", "outside the limits"),
        ("lag_s=0:1:100 delay_s=0:1:100", "limit of 1000 points"),
        ("lag_s=0 lag_s=1", "different keys"),
        ("pid_robust.kq=1,2", "unknown key 'kq'; valid: kp"),
        ("pdi.kp=1,2", "unknown controller 'pdi'"),
        ("pid_robust.kp=1,200", "kp: should be less"),
    ],
)
def test_a_bad_grid_is_refused(tmp_path, grid, message):
    assert message in refuse("sweep", *grid.split(), "--out", tmp_path / "s")
    assert not (tmp_path / "s").exists()


def test_a_parameter_is_an_axis_and_each_point_equals_a_benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = {"episode": {"ticks": 60}, "controllers": {"own": {"use": "own_classes:Pd"}}}
    sweep = run_sweep({"own.wait": [0, 3], "lag_s": [0.1, 0.2]}, episodes=2, config=config)
    assert list(sweep.summary.groupby("controller", sort=False).rmse_m.nunique()) == [2, 4]
    run = run_benchmark(
        {"own": {"use": "own_classes:Pd", "wait": 3}},
        {"d": {"lag_s": 0.2}},
        2,
        config={"episode": {"ticks": 60}},
    )
    point = sweep.episodes.query("controller == 'own' and `own.wait` == 3 and lag_s == 0.2")
    assert list(point.rmse_m) == list(run.episodes.rmse_m)
    assert (
        open_run(sweep.path)
        .episode("own.wait=3 lag_s=0.2", "own", 1)
        .equals(run.episode("d", "own", 1))
    )
    command = re.search(
        r"<code>ballplate (.*?)</code>", html.unescape((sweep.path / "report.html").read_text())
    )[1]
    succeed(*shlex.split(command), "--seconds", 0.1)
    assert (tmp_path / "worst.mp4").exists()
    with pytest.raises(UserError, match="unknown parameter 'wiat'; valid: kp"):
        run_sweep("own.wiat=0,1", config=config)
    with pytest.raises(UserError, match="changes none of the controllers"):
        run_sweep("own.wait=0,1", "pid", config=config)


def test_a_controller_whose_source_was_edited_runs_again_and_nothing_is_mixed(tmp_path):
    (tmp_path / "edited.py").write_text(
        "from gains import KP\nfrom own_classes import Pd\ndef Mine(rig, lanes):\n    return Pd(rig, lanes, kp=KP)\n"
    )
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def sweep(gain, out):
        (tmp_path / "gains.py").write_text(f"KP = {gain}")
        # The failing one leaves the sweep unfinished.
        chosen = ("--controllers", "edited:Mine,pid,faulty:Raises", "--episodes", 1, "--out", out)
        return finish(start("sweep", "lag_s=0.1,0.2", *chosen, cwd=tmp_path, env=environment))[1]

    sweep(0.5, "resumed")
    assert "The source of edited:Mine" in sweep(0.25, "resumed")
    sweep(0.25, "fresh")
    assert_equal(tmp_path / "resumed", tmp_path / "fresh")
    (old,) = tmp_path.glob("resumed/superseded-*")
    assert [path.read_text() for path in old.glob("*/gains.py")] == ["KP = 0.5"]
    assert len(list(old.glob("*.0000000.csv"))) == 1
