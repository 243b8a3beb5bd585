"""Results are never lost or mixed: with a full disk, two writers, or a torn file."""

import re
import resource
import shutil
from contextlib import contextmanager

import pytest
from commands import ROOT, config_file, episodes, finish, invoke, refuse, start, succeed
from rig_bags import simulated_ticks, write_ticks
from tables import from_csv

from ballplate_eval import open_run
from ballplate_eval.bags.recording import read_bag
from ballplate_eval.runtime.files import locked


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config_file(tmp_path, "episode: {ticks: 4}")


@contextmanager
def room(size):
    """The kernel tears any write that takes a file past this size."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def without_room(size, *arguments):
    with room(size):
        result = invoke(*arguments)
    assert result.exit_code == 1 and "File too large" in result.output, result.output


BENCHMARK = (
    "benchmark",
    "--config",
    "config.yaml",
    "--controllers",
    "pid,pid_robust",
    "--episodes",
    12,
    "--out",
)


def test_a_full_disk_leaves_whole_cells(tmp_path):
    without_room(100, *BENCHMARK, "run")
    without_room(25_000, *BENCHMARK, "run")  # the first left nothing in its way
    assert len(episodes(tmp_path / "run")) in range(12, 216, 12)
    succeed("report", "run")
    assert not list(tmp_path.glob("run/**/*.partial"))


def test_a_file_that_release_0_1_tore_gives_its_whole_cells(tmp_path):
    run = shutil.copytree(ROOT / "test/stored/format_1/run", tmp_path / "run")
    (run / "run.json").write_text(
        (run / "run.json").read_text().replace('"finished": true', '"finished": false')
    )
    (run / "episodes.csv").write_bytes((run / "episodes.csv").read_bytes()[:-7])
    succeed("report", run)
    assert list(open_run(run).episodes.controller) == ["pid", "pid"]


def test_a_sweep_can_be_repeated_whenever_the_disk_filled(tmp_path):
    sweep = (
        "sweep",
        "lag_s=0.1,0.2",
        "--config",
        "config.yaml",
        "--controllers",
        "pid",
        "--episodes",
        70,
        "--out",
    )
    for size in (100, 15_000, 34_000):  # in its first file, in a part, and in its report
        without_room(size, *sweep, "again")
    succeed(*sweep, "again")
    assert len(episodes(tmp_path / "again")) == 140


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.png"])
def test_a_video_that_does_not_fit_is_an_error_and_is_not_left(tmp_path, name):
    without_room(9_000, "replay", "--controllers", "pid", "--seconds", 1, "--out", name)
    assert [path.name for path in tmp_path.iterdir()] == ["config.yaml"]


def test_a_folder_has_one_writer(tmp_path):
    shutil.copytree(ROOT / "test/stored/format_1", tmp_path, dirs_exist_ok=True)
    (tmp_path / "new").mkdir()
    commands = {
        "new": (*BENCHMARK, "new"),
        "run": ("report", "run"),
        "unfinished_sweep": ("sweep", "lag_s=0.1", "--out", "unfinished_sweep"),
        "rig_bag/score": ("score", "rig_bag"),
    }
    for folder, command in commands.items():
        with locked(tmp_path / folder):
            status, output = finish(start(*command))
        assert status == 1 and "in use by another" in output


def test_a_damaged_journal_is_kept_and_what_is_before_the_damage_opens(tmp_path, capsys):
    bag = write_ticks(tmp_path / "live", simulated_ticks("hold", 4))
    bag.sync()
    killed = shutil.copytree(tmp_path / "live", tmp_path / "killed")
    bag.close()
    journal = bytearray((killed / "unfinished.journal").read_bytes())
    journal[-20_000:-19_900] = 100 * b"\xff"
    (killed / "unfinished.journal").write_bytes(journal)
    assert 60 < len(read_bag(killed)[1][0].times) < 110
    assert "could not be read" in capsys.readouterr().err
    assert (killed / "damaged.journal").read_bytes() == journal
    for folder in (killed, tmp_path / "live"):
        # The pattern of rosbag2's reindexer, which takes every file that matches.
        names = [
            path.name
            for path in folder.iterdir()
            if re.fullmatch(r".+_(\d+)\.([a-zA-Z0-9])+", path.name)
        ]
        assert names == [f"{folder.name}_0.mcap"]


def test_results_show_the_delay_that_ran(tmp_path):
    config_file(tmp_path, "episode: {ticks: 4}\ndomains: {a: {delay_s: 0.11}}")
    chosen = ("--config", "config.yaml", "--controllers", "pid", "--episodes", 1)
    succeed("benchmark", "--domains", "a", *chosen, "--out", "run")
    assert episodes(tmp_path / "run")["a", "pid", 0]["delay_s"] == 0.1
    succeed("sweep", "delay_s=0.01,0.09,0.11", *chosen, "--out", "sweep")
    for name in ("episodes.csv", "summary.csv"):
        found = [(row["domain"], row["delay_s"]) for row in from_csv(tmp_path / "sweep" / name)]
        assert found == [("delay_s=0", 0), ("delay_s=0.1", 0.1)]


def test_a_camera_that_never_sees_the_ball_is_an_error(tmp_path):
    config_file(tmp_path, "episode: {ticks: 4}\ncamera: {height_m: 0.3}")
    assert re.search(
        "never saw the ball.*no markers in view", refuse(*BENCHMARK, "run", "--sensing", "camera")
    )
    assert not (tmp_path / "run/episodes.csv").exists()
