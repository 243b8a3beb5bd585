"""Every command and launch file on a small input, and on a large one. Use a quiet machine.

    python benchmarks/scaling.py [NAME ...]

The launch files are timed where ``ros2`` is on the PATH, and the demo where there is a display.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import psutil
from measure import Cost, ballplate, timed

from ballplate_control.rig import Rig
from ballplate_sim.rendering.camera import Camera

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from footage_files import write_video
from rendered import qpos_at
from rig_bags import record

from ballplate_control.graphs.graph import private_namespace


def video(frames):
    with closing(Camera(Rig())) as camera:
        lap = [
            camera.render(qpos_at(Rig(), np.zeros(2), 0.1 * np.array([np.cos(a), np.sin(a)])))
            for a in np.arange(60) * np.pi / 30
        ]
    cv2.imwrite("frame.png", lap[0])
    return write_video(Path(f"video{frames}.mp4"), lap * (frames // 60))


def bag(seconds):
    if not Path(f"bag{seconds}").exists():
        record(Path(f"bag{seconds}"), seconds=seconds).close()
    return f"bag{seconds}"


def run(episodes):
    if not Path(f"run{episodes}").exists():
        ballplate("benchmark", "--episodes", episodes, "--out", f"run{episodes}")
    return f"run{episodes}"


def waypoints(rows):
    angle = np.linspace(0, 2 * np.pi, rows)
    np.savetxt(
        f"{rows}.csv",
        0.1 * np.array([np.cos(angle), np.sin(angle)]).T,
        "%.6f",
        ",",
        header="x,y",
        comments="",
    )
    return f"{rows}.csv"


def until_ready(package, file, word):
    """The time until a launch that runs for ever has printed ``word``."""
    start = time.perf_counter()
    command = ["ros2", "launch", package, file, f"namespace:={private_namespace()}"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as launch:
        next(line for line in launch.stdout if word in line)
        seconds, root = time.perf_counter() - start, psutil.Process(launch.pid)
        memory = sum(each.memory_info().rss for each in [root, *root.children(True)])
        os.killpg(launch.pid, signal.SIGINT)
        launch.communicate()
    return Cost(seconds, memory / 1e6)


def launch(file, *arguments):
    return timed("ros2", "launch", "ballplate_eval", file, *arguments)


# Each one's sizes, and how it is run at a size.
CASES = {
    "--help": ([1], lambda _: ballplate("--help")),
    "benchmark": ([30, 300], lambda n: ballplate("benchmark", "--episodes", n, "--out", f"run{n}")),
    "waypoints": (
        [1000, 100_000],
        lambda n: ballplate("benchmark", "--domains", "standard", "--reference", waypoints(n)),
    ),
    "report": ([30, 300], lambda n: ballplate("report", run(n))),
    "replay": (
        [2, 20],
        lambda n: ballplate("replay", run(30), "--seconds", n, "--out", f"{n}.mp4"),
    ),
    "sweep": (
        [1, 10],
        lambda n: ballplate(
            "sweep",
            "gravity_scale=0.3:2.1:10",
            "delay_s=0:0.3:10",
            "--episodes",
            n,
            "--out",
            f"sweep{n}",
        ),
    ),
    "train": (
        [100_000, 1_000_000],
        lambda n: ballplate("train", "--steps", n, "--out", f"train{n}"),
    ),
    "tune": (
        [10, 100],
        lambda n: ballplate(
            "tune", "pid", "--generations", 2, "--episodes", n, "--out", f"{n}.yaml"
        ),
    ),
    "track": ([300, 3000], lambda n: ballplate("track", video(n), "--out", f"track{n}.csv")),
    "calibrate": ([1], lambda _: ballplate("calibrate", video(60), "--config", "rig.yaml")),
    "markers": ([1], lambda _: ballplate("markers", "--out", "markers.pdf")),
    "score": ([60, 600], lambda n: ballplate("score", bag(n))),
    "identify": ([60, 600], lambda n: ballplate("identify", bag(n))),
}
if shutil.which("ros2"):
    CASES["benchmark.launch.py"] = (
        [30, 300],
        lambda n: launch("benchmark.launch.py", "domains:=standard", f"episodes:={n}"),
    )
    CASES["rig.launch.py"] = (
        [1],
        lambda _: until_ready("ballplate_control", "rig.launch.py", "recording to"),
    )
    CASES["twin.launch.py"] = (
        [1],
        lambda _: until_ready("ballplate_sim", "twin.launch.py", "tracking the ball"),
    )
    if "DISPLAY" in os.environ:
        CASES["demo.launch.py"] = ([2, 20], lambda n: launch("demo.launch.py", f"seconds:={n}"))

if __name__ == "__main__":
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[1:] or CASES:
            sizes, measure = CASES[name]
            print(
                f"| `{name}` | "
                + " | ".join(f"{size:,}: {measure(size)}" for size in sizes)
                + " |",
                flush=True,
            )
