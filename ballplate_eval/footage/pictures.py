"""Footage in image files."""

import re
from pathlib import Path

from ballplate_control.errors import UserError
from ballplate_control.vision.images import Image, decompress
from ballplate_eval.footage.source import Footage

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def image_footage(path: Path, dt: float) -> Footage:
    """One image, or a folder's, ``dt`` apart in the order of their names: ``2`` before ``10``."""
    files = (
        [path] if path.is_file() else sorted(filter(_is_image, path.iterdir()), key=natural_order)
    )
    if not files:
        raise UserError(
            f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)}) and no bag; "
            "give the folder that does, or a video"
        )
    return Footage(
        ((index * dt, _read_image(file)) for index, file in enumerate(files)), len(files)
    )


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def natural_order(path: Path) -> tuple[list[str | float], str]:
    """Numbers in a name compare by value, also time stamps such as ``12.5``."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", path.stem.lower())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _read_image(path: Path) -> Image:
    try:
        return decompress(path.read_bytes())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
