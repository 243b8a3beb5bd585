"""The tracker's accuracy and cost, the simulated camera's cost, and `ballplate track`'s memory.

Run from the repository's root: python benchmarks/vision.py [accuracy] [speed] [memory]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from ballplate_control.rig import Rig
from ballplate_control.vision.tracker import Tracker
from ballplate_sim.rendering.camera import Camera

sys.path.insert(0, str(Path(__file__).parents[1] / "test/support"))
from rendered import qpos_at, rendered_clip
from trials import drawn_clip, score

SEEDS, CLIP_FRAMES = range(1000, 1060), 25
LAP_FRAMES, ROUNDS = 150, 7


def accuracy():
    """On seeds that neither the tests nor the choice of the tracker's constants used."""
    print("| Frames | Drawn by | Count | Found | RMS, mm | Worst, mm |\n|---|---|---|---|---|---|")
    for hard in (False, True):
        for name, clip in (("MuJoCo", rendered_clip), ("ray casting", drawn_clip)):
            result = score(clip(seed, CLIP_FRAMES, hard) for seed in SEEDS)
            print(
                f"| {'degraded' if hard else 'clean'} | {name} | {result.frames:,} | "
                f"{100 * result.found:.1f} % | {result.rms_mm:.2f} | {result.worst_mm:.2f} |"
            )


def lap(rig):
    """One 5 s lap of the largest circle: the lens, the frames, and the CPU time to render one."""
    angles = np.linspace(0, 2 * np.pi, LAP_FRAMES, endpoint=False)
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    states = [qpos_at(rig, -0.1 * way, 0.1885 * way) for way in ways]
    frames, seconds = [], []
    with closing(Camera(rig)) as camera:
        for state in states:
            start = time.process_time()  # the software renderer has threads of its own
            frames.append(camera.render(state))
            seconds.append(time.process_time() - start)
    return camera.model, frames, np.median(seconds)


def plain_pass():
    """Default ArUco and an HSV threshold's centroid over the whole frame; not even a pose."""
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))

    def run(image):
        mask = cv2.inRange(cv2.cvtColor(image, cv2.COLOR_BGR2HSV), (3, 150, 30), (23, 255, 255))
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return detector.detectMarkers(image), cv2.moments(max(contours, key=cv2.contourArea))

    return run


def mean_seconds(function, frames):
    start = time.thread_time()
    for frame in frames:
        function(frame)
    return (time.thread_time() - start) / len(frames)


def speed():
    """The tracker's mean includes its periodic whole-image searches."""
    print("| Size | Tracker, ms | Plain pass, ms | Ratio | Rendering, ms |\n|---|---|---|---|---|")
    for width, height in ((960, 540), (1920, 1080)):
        rig = Rig().changed({"camera": {"width_px": width, "height_px": height}})
        lens, frames, rendering = lap(rig)
        find, plain = Tracker(rig, lens).find, plain_pass()
        assert not any(find(frame).problem for frame in frames)
        rounds = [[mean_seconds(each, frames) for each in (find, plain)] for _ in range(ROUNDS)]
        ours, theirs = 1000 * np.median(rounds, axis=0)
        print(
            f"| {width} x {height} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} | "
            f"{1000 * rendering:.1f} |"
        )


# Started from this process, the command would inherit its peak; so a small one goes in between.
PEAK = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def memory():
    """Peak resident memory of the command, writing an overlay too."""
    lens, frames, _ = lap(Rig())
    for laps in (2, 20):
        with tempfile.TemporaryDirectory() as folder:
            codec, size = cv2.VideoWriter_fourcc(*"mp4v"), (lens.width, lens.height)
            video = cv2.VideoWriter(f"{folder}/in.mp4", codec, 30, size)
            for frame in frames * laps:
                video.write(frame)
            video.release()
            track = ["track", "in.mp4", "--out", "out.csv", "--overlay", "out.mp4"]
            command = [sys.executable, "-c", PEAK, sys.executable, "-m", "ballplate_eval.cli"]
            kilobytes = int(subprocess.check_output([*command, *track], cwd=folder))
            print(f"{laps * LAP_FRAMES:,} frames: {kilobytes / 1024:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    chosen = parser.parse_args().parts
    if not set(chosen) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    cv2.setNumThreads(1)
    for name in chosen:
        parts[name]()
