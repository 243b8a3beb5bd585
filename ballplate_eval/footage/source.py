"""What every kind of footage offers."""

from collections.abc import Iterator
from dataclasses import dataclass

from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.images import Image


@dataclass(frozen=True)
class Footage:
    """Frames, read one at a time."""

    frames: Iterator[Image]
    #: How many there should be; 0 if that is not known.
    count: int
    #: Frames a second; 0 if that is not known.
    rate: float = 0.0
    #: The calibration that was recorded with them.
    camera: CameraModel | None = None
