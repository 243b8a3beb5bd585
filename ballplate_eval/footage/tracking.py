"""Tracking the ball through footage, into a CSV file and an overlay video."""

import csv
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.overlay import draw_overlay
from ballplate_control.vision.tracker import Detection, Tracker
from ballplate_eval.footage.source import Footage
from ballplate_eval.runtime.progress import progress
from ballplate_eval.runtime.video import video

COLUMNS = ("frame", "found", "x_m", "y_m")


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
    tracker, tally = Tracker(rig, camera), Tally()
    with ExitStack() as stack:
        rate = footage.rate if 1 <= footage.rate <= 1000 else 1 / rig.control.dt
        add_frame = stack.enter_context(video(overlay, rate)) if overlay else None
        rows = csv.writer(stack.enter_context(out.open("x", newline="")), lineterminator="\n")
        report = stack.enter_context(progress(max(footage.count, 1)))
        rows.writerow(COLUMNS)
        try:
            for image in footage.frames:
                detection = tracker.find(image)
                rows.writerow(_row(tally.frames, detection))
                if add_frame:
                    add_frame(draw_overlay(image, detection, rig))
                tally.add(detection)
                report(min(tally.frames, footage.count), f"frame {tally.frames}")
        except UserError as error:
            raise UserError(f"{error}. The {tally.frames} frames before are in {out}") from None
    return tally


def _row(frame: int, detection: Detection) -> tuple[object, ...]:
    if detection.problem:
        return frame, 0, "", ""
    return frame, 1, *(f"{value:.5f}" for value in detection.position)
