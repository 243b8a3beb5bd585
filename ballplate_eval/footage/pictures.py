"""Footage in image files or in a video."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from ballplate_control.errors import UserError
from ballplate_control.vision.images import Image, decompress
from ballplate_eval.footage.source import Footage

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
#: Some containers give only a duration, so their count of frames is an estimate.
_COUNT_SLACK = 0.02


def image_footage(path: Path) -> Footage:
    """One image, or a folder's in the order of their names, with ``2`` before ``10``."""
    files = [path] if path.is_file() else sorted(filter(_is_image, path.iterdir()), key=_natural)
    if not files:
        raise UserError(
            f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)}) and no bag's metadata.yaml; "
            "give the folder that does, or a video, .mcap or .db3 file"
        )
    return Footage(map(_read_image, files), len(files))


@contextmanager
def video_footage(path: Path) -> Iterator[Footage]:
    """A video file in any format that FFmpeg reads."""
    # An absolute path, so that FFmpeg does not take the start of "10:30.mp4" for a protocol.
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        count = max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT)))
        yield Footage(_video_frames(path, video, count), count, video.get(cv2.CAP_PROP_FPS))
    finally:
        video.release()


def _video_frames(path: Path, video: cv2.VideoCapture, count: int) -> Iterator[Image]:
    done = 0
    while (frame := video.read()[1]) is not None:
        done += 1
        yield frame
    if not done:
        raise UserError(f"{path} is truncated, or not a video, an image or a bag; copy it again")
    if done + 1 < count * (1 - _COUNT_SLACK):
        raise UserError(f"{path} is truncated after {done} of its {count} frames; copy it again")


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def _natural(path: Path) -> tuple[list[str | float], str]:
    """Numbers in a name compare by value, also time stamps such as ``12.5``."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", path.stem.lower())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _read_image(path: Path) -> Image:
    try:
        return decompress(path.read_bytes())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
