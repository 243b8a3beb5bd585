"""Opening whatever footage a user names, with the calibration that goes with it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_info import read_info
from ballplate_control.vision.camera_model import (
    CALIBRATE,
    CameraModel,
    camera_from,
    nominal_camera,
)
from ballplate_control.vision.images import MONO, is_mono
from ballplate_eval.footage.bag import bag_files, bag_footage
from ballplate_eval.footage.pictures import IMAGE_SUFFIXES, image_footage
from ballplate_eval.footage.source import Footage

Note = Callable[[str], None]


@contextmanager
def open_footage(
    path: Path,
    rig: Rig,
    camera_info: Path | None,
    topic: str | None,
    note: Note,
    fps: float | None = None,
) -> Iterator[tuple[Footage, CameraModel]]:
    """Footage whose first frame is usable, and the lens: the file's, the bag's or the rig's.

    ``fps`` replaces the footage's own times.
    """
    with _open(path, topic, rig) as footage:
        if (first := next(footage.frames, None)) is None:
            raise UserError(f"{path} holds no frame that can be read; copy it again")
        if is_mono(first[1]):
            raise UserError(f"{path}: {MONO}")
        frames = chain([first], footage.frames)
        footage = replace(footage, frames=frames)
        if fps:
            timed = ((index / fps, image) for index, (_, image) in enumerate(frames))
            footage = replace(footage, frames=timed, rate=fps)
        camera = _camera(footage, rig, camera_info, first[1].shape[1::-1], note)
        camera.check_size(first[1])
        yield footage, camera


def _open(path: Path, topic: str | None, rig: Rig) -> AbstractContextManager[Footage]:
    if files := bag_files(path):
        return bag_footage(path, files, topic)
    if topic:
        raise UserError(f"--topic is for bags, and {path} is not one; leave it out")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return nullcontext(image_footage(path, rig.control.dt))
    from ballplate_eval.footage.video_file import video_footage

    return video_footage(path)


def _camera(
    footage: Footage, rig: Rig, file: Path | None, size: tuple[int, int], note: Note
) -> CameraModel:
    if rectified := rig.tracker.is_rectified(footage.topic):
        note("Taking the frames to be rectified; see tracker.rectified.")
    if file:
        return camera_from(read_info(file, footage.topic), rectified, size)
    if footage.info:
        try:
            return camera_from(footage.info, rectified, size)
        except UserError as error:
            raise UserError(f"the bag's {error}, and give its file as --camera-info") from None
    camera = nominal_camera(rig.camera)
    if size != (camera.width, camera.height):
        raise UserError(
            f"no calibration for these {size[0]} x {size[1]} frames; {CALIBRATE}, and give its "
            "file as --camera-info"
        )
    note(f"No --camera-info: assuming the simulator's {rig.camera.fov_deg:g}° lens, undistorted.")
    return camera
