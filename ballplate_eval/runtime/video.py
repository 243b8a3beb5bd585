"""Writing BGR frames to a video or a GIF."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import cv2
import PIL.Image

from ballplate_control.errors import UserError, unknown
from ballplate_control.vision.images import Image

CODECS = {".mp4": "mp4v", ".avi": "MJPG"}


@contextmanager
def video(path: Path, size: tuple[int, int], rate_hz: float) -> Iterator[Callable[[Image], None]]:
    """Gives a function that adds a frame of this width and height. Memory stays constant."""
    if path.suffix.lower() not in CODECS:
        raise unknown("kind of video", path.name, CODECS)
    codec = cv2.VideoWriter_fourcc(*CODECS[path.suffix.lower()])
    writer = cv2.VideoWriter(str(path.absolute()), codec, round(rate_hz, 2), size)
    if not writer.isOpened():
        raise UserError(f"cannot write the video {path}; choose another path")
    try:
        yield writer.write
    finally:
        writer.release()


@contextmanager
def gif(path: Path, rate_hz: float) -> Iterator[Callable[[Image], None]]:
    """The same for a GIF, whose frames are held until the end. They share the first's colours."""
    frames: list[PIL.Image.Image] = []

    def add(frame: Image) -> None:
        rgb = PIL.Image.fromarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        palette = (
            frames[0] if frames else rgb.quantize(63, PIL.Image.Quantize.MAXCOVERAGE, kmeans=2)
        )
        frames.append(rgb.quantize(palette=palette, dither=PIL.Image.Dither.NONE))

    yield add
    # A GIF counts in hundredths of a second, so each frame's time is rounded without drift.
    ends = [10 * round(100 * index / rate_hz) for index in range(len(frames) + 1)]
    durations = [end - start for start, end in pairwise(ends)]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)
