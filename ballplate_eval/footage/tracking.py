"""Tracking the ball through footage, into a CSV file and an overlay video."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.overlay import draw_overlay
from ballplate_control.vision.tracker import Detection, Tracker
from ballplate_eval.footage.source import Footage
from ballplate_eval.runtime.files import append_whole
from ballplate_eval.runtime.progress import progress

COLUMNS = ("frame", "found", "x_m", "y_m", "t_s")


@dataclass
class Tally:
    """How a run went."""

    frames: int = 0
    frames_with_plate: int = 0
    #: In how many frames each problem hid the ball.
    problems: Counter[str] = field(default_factory=Counter)

    def add(self, detection: Detection) -> None:
        """Count a frame."""
        self.frames += 1
        self.frames_with_plate += detection.view is not None
        if detection.problem:
            self.problems[detection.problem] += 1


def track(
    footage: Footage, camera: CameraModel, rig: Rig, out: Path, overlay: Path | None
) -> Tally:
    """Write a row for each frame as it is read. If a frame is bad, the earlier rows stay."""
    tracker, tally, start_s = Tracker(rig, camera), Tally(), None
    rate = footage.rate if 1 <= footage.rate <= 1000 else 1 / rig.control.dt
    if overlay:
        from ballplate_eval.runtime.video import video
    with (
        video(overlay, rate) if overlay else nullcontext() as add_frame,
        progress(max(footage.count, 1)) as report,
    ):
        append_whole(out, ",".join(COLUMNS).encode() + b"\n")
        try:
            for time_s, image in footage.frames:
                start_s, detection = time_s if start_s is None else start_s, tracker.find(image)
                append_whole(out, _row(tally.frames, time_s - start_s, detection).encode())
                tally.add(detection)
                if add_frame:
                    add_frame(draw_overlay(image, detection, rig))
                report(min(tally.frames, footage.count), f"frame {tally.frames}")
        except UserError as error:
            raise UserError(f"{error}. The {tally.frames} frames before are in {out}") from None
    return tally


def _row(frame: int, time_s: float, detection: Detection) -> str:
    found = "0,," if detection.problem else "1,{:.5f},{:.5f}".format(*detection.position)
    return f"{frame},{found},{time_s:.6f}\n"
