"""Opening whatever footage a user names, with the calibration that goes with it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_model import (
    CALIBRATE,
    CameraModel,
    load_camera_info,
    nominal_camera,
)
from ballplate_control.vision.images import MONO, Image, is_mono
from ballplate_eval.footage.bag import bag_footage
from ballplate_eval.footage.pictures import IMAGE_SUFFIXES, image_footage, video_footage
from ballplate_eval.footage.source import Footage


@contextmanager
def open_footage(
    path: Path, rig: Rig, camera_info: Path | None, topic: str | None, note: Callable[[str], None]
) -> Iterator[tuple[Footage, CameraModel]]:
    """Footage whose first frame is usable, and the lens: the file's, the bag's or the rig's."""
    camera = load_camera_info(camera_info) if camera_info else None
    with _open(path, topic, with_camera=camera is None) as footage:
        first = next(footage.frames)
        if is_mono(first):
            raise UserError(f"{path}: {MONO}")
        camera = camera or footage.camera or _assumed_camera(rig, first, note)
        camera.check_size(first)
        yield replace(footage, frames=chain([first], footage.frames)), camera


def _open(path: Path, topic: str | None, with_camera: bool) -> AbstractContextManager[Footage]:
    if path.name == "metadata.yaml":
        path = path.absolute().parent
    if path.suffix in (".mcap", ".db3") or (path / "metadata.yaml").exists():
        return bag_footage(path, topic, with_camera)
    if topic:
        raise UserError(f"--topic is for bags, and {path} is not one; leave it out")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return nullcontext(image_footage(path))
    return video_footage(path)


def _assumed_camera(rig: Rig, image: Image, note: Callable[[str], None]) -> CameraModel:
    camera, (height, width) = nominal_camera(rig.camera), image.shape[:2]
    if (width, height) != (camera.width, camera.height):
        raise UserError(
            f"no calibration for these {width} x {height} frames; {CALIBRATE}, and give its file "
            "as --camera-info"
        )
    note(f"No --camera-info: assuming the simulator's {rig.camera.fov_deg:g}° lens, undistorted.")
    return camera
