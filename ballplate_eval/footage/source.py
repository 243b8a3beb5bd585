"""What every kind of footage offers."""

from collections.abc import Iterator
from dataclasses import dataclass

from ballplate_control.vision.camera_info import CameraInfo
from ballplate_control.vision.images import Image

#: A time in seconds, on any clock, and a picture.
Frame = tuple[float, Image]


@dataclass(frozen=True)
class Footage:
    """Frames, read one at a time."""

    frames: Iterator[Frame]
    #: About how many there are; 0 if that is not known.
    count: int
    #: Frames a second; 0 if that is not known.
    rate: float = 0.0
    #: The calibration that was recorded with them, and their topic.
    info: CameraInfo | None = None
    topic: str = ""
