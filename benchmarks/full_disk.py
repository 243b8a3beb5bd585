"""Runs every command that writes on a disk that fills at ten moments, and opens what is left.

unshare --map-root-user --mount python benchmarks/full_disk.py [COMMAND ...]

The disk is a real tmpfs, whose size steps from nothing to what the command needs.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import pandas as pd
import PIL.Image
import yaml
from rosbags.rosbag2 import Reader

sys.path.append(str(Path(__file__).parents[1] / "test/support"))

import footage_files
from drawn import Stage
from rig_bags import simulated_ticks, write_ticks

from ballplate_control.controllers.policy import SHIPPED, load_policy
from ballplate_control.rig import Rig
from ballplate_eval import open_run
from ballplate_eval.trial.trial_folder import Trial, TrialRequest

STORED = Path(__file__).parents[1] / "test/stored/format_1"
SETTINGS = "episode: {ticks: 60}\ntraining: {lanes: 16, width: 16, minibatch: 128, checkpoint_s: 0}"
SMALL = "--config ../settings.yaml --episodes 8"
#: Each command; what is copied to the disk before it; and what goes on once there is room again.
COMMANDS = {
    "benchmark": (f"benchmark {SMALL} --out run", "", ""),
    "graph": (f"benchmark {SMALL} --graph --domains standard,lab,sticky --out run", "", ""),
    "sweep": (f"sweep lag_s=0.1:0.3:40 {SMALL} --out run", "", "the same"),
    "report": ("report run", "run", "the same"),
    "merge": ("report ../run ../run --out run", "", ""),
    "replay": ("replay ../run --seconds 1 --out a.mp4", "", ""),
    "gif": ("replay ../run --seconds 0.3 --out a.gif", "", ""),
    "track": ("track ../frames --out a.csv --overlay a.mp4", "", ""),
    "markers": ("markers", "", "the same"),
    "calibrate": ("calibrate ../frames --config settings.yaml", "settings.yaml", "the same"),
    "score": ("score killed_rig_bag", "killed_rig_bag", "the same"),
    "identify": ("identify rig_bag", "rig_bag", "the same"),
    "trial": ("trial --resume --out trial --namespace /nowhere", "trial", "the same"),
    "tune": (
        "tune pid --config ../settings.yaml --episodes 1 --generations 1 --out a.yaml",
        "",
        "",
    ),
    "train": ("train --config ../settings.yaml --steps 2048 --out run", "", "--resume"),
    "recorder": ("", "", ""),
}
#: As recorder_node writes. The bag is recovered once there is room.
RECORDER = """
import sys
from pathlib import Path
from rig_bags import simulated_ticks, write_ticks
try:
    write_ticks(Path("bag"), simulated_ticks("hold", 40)).close()
except OSError:
    sys.exit("No space left on device")
"""


def ballplate(words):
    command = ["-m", "ballplate_eval.cli", *words.split()] if words else ["-c", RECORDER]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, *command],
        cwd=disk,
        capture_output=True,
        text=True,
        timeout=120,
        env=environment,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def resize(size):
    subprocess.run(["mount", "-o", f"remount,size={max(size, 1)}", disk], check=True)


def used():
    return shutil.disk_usage(disk).used


def prepare(before):
    resize(1 << 30)
    for path in disk.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    (disk / "ballast").write_bytes(b"x")  # a size of zero would be no limit
    if before:
        (shutil.copytree if (top / before).is_dir() else shutil.copy)(top / before, disk / before)
    return used()


def open_all():
    for path in disk.rglob("*"):
        if path.name == "unfinished.journal" and path.stat().st_size > 20_000:
            assert ballplate(f"score {path.parent}").returncode == 0
    for path in disk.rglob("*"):
        match path.suffix:
            case ".csv":
                assert path.read_bytes().endswith(b"\n") and pd.read_csv(path) is not None
            case ".png" | ".gif":
                PIL.Image.open(path).load()
            case ".pdf":
                assert path.read_bytes().rstrip().endswith(b"%%EOF")
            case ".html":
                assert path.read_bytes().rstrip().endswith(b"</html>")
            case ".npz":
                load_policy(path)
            case ".mp4":
                assert list(av.open(str(path)).decode(video=0))
            case ".yaml" | ".json":
                assert yaml.safe_load(path.read_bytes())
            case ".mcap" if not (path.parent / "unfinished.journal").exists():
                with Reader(path.parent) as bag:
                    assert sum(1 for _ in bag.messages()) == bag.message_count
            case ".partial":
                raise AssertionError(path)
        if path.name == "episodes.csv" and (path.parent / "run.json").exists():
            run = open_run(path.parent)
            run.report()
            if (path.parent / "signals").exists():
                run.episode(*run.episodes.iloc[-1, :3])


def make_inputs():
    shutil.copytree(STORED, top, dirs_exist_ok=True)
    (top / "settings.yaml").write_text(SETTINGS)
    footage_files.write_folder(
        top / "frames", [Stage().frame((x / 2000, 0)) for x in range(200)], ".jpg"
    )
    trial = Trial.begin(
        top / "trial",
        TrialRequest(controllers=("pid",), episodes=1, reference="figure8", seconds=8),
        Rig(),
        SHIPPED,
    )
    labels = {"controller": "pid", "path": "figure8, seed 0"}
    write_ticks(
        trial.new_bag("pid", 0), simulated_ticks("figure8", 9, 0, "pid"), [(0, labels)]
    ).close()


with tempfile.TemporaryDirectory() as scratch:
    top, disk = Path(scratch), Path(scratch, "disk")
    make_inputs()
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "none", disk], check=True)
    try:
        for name in sys.argv[1:] or COMMANDS:
            words, before, then = COMMANDS[name]
            base = prepare(before)
            assert ballplate(words).returncode == 0
            # Some need more on the way than at the end. Sizes are whole pages.
            need = max(used() - base, 4096) * (2 if name in ("recorder", "train", "score") else 1)
            sizes, failed = sorted({need * step // 10 // 4096 * 4096 for step in range(10)}), 0
            for size in sizes:
                resize(prepare(before) + size)
                done = ballplate(words)
                assert not done.returncode or "No space left" in done.stderr, (
                    name,
                    size,
                    done.stderr,
                )
                failed += bool(done.returncode)
                resize(1 << 30)
                open_all()
                if done.returncode and then:
                    resumable = then == "--resume" and (disk / "run/training.json").exists()
                    again = ballplate(f"{words} --resume" if resumable else words)
                    assert again.returncode == 0, (name, size, again.stderr)
            print(
                f"{name}: {len(sizes)} sizes, {failed} too small; all that was left opens",
                flush=True,
            )
    finally:
        subprocess.run(["umount", disk], check=True)
