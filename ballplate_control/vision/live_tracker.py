"""The tracker on a live camera: any fault of the stream becomes a reason, never an exception."""

import zlib
from typing import Any

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.vision.camera_info import CameraInfo, info_of
from ballplate_control.vision.camera_model import CameraModel, camera_from
from ballplate_control.vision.images import Image, decode
from ballplate_control.vision.mounting import MountCheck
from ballplate_control.vision.tracker import Detection, Tracker
from ballplate_control.vision.vision_settings import TrackerSettings, VisionRig

#: A picture that stays the same while the plate turns this far (rad) is frozen.
FROZEN_TILT = 0.01


class LiveTracker:
    """Takes duck-typed ``CameraInfo`` and image messages."""

    def __init__(self, rig: VisionRig, topic: str = "") -> None:
        """``topic`` is the images' real name, which may say that they are rectified."""
        self._rig, self._rectified = rig, rig.tracker.is_rectified(topic)
        self._tracker: Tracker | None = None
        self._lens: CameraInfo | None = None
        #: The size of the frames that the tracker was made for.
        self._size: tuple[int, int] | None = None
        self._no_lens = "waiting for camera/camera_info; give the camera's driver its calibration"
        self._checksum, self._tilt_then, self._frozen = -1, np.zeros(2), False
        #: The last picture that could be decoded.
        self.image: Image | None = None
        #: What the tracker made of it.
        self.detection = Detection(problem="not seen")
        self.camera: CameraModel | None = None
        #: Why the last message could not be searched at all; empty if it could.
        self.stream_problem = ""
        self._mount: MountCheck | None = None
        self._mount_problem = ""

    def calibrate(self, info: Any) -> str:
        """Take the camera's lens, or give the reason why not. Drivers keep repeating it."""
        if (lens := info_of(info)) != self._lens:
            try:
                self._take(lens, self._size)
            except UserError as error:
                self._no_lens = str(error)
                return self._no_lens if self._tracker else ""
        return ""

    @property
    def calibrated(self) -> bool:
        """Whether it has a usable lens."""
        return self._tracker is not None

    def reset(self) -> None:
        """Forget the earlier pictures."""
        if self._tracker:
            self._tracker.reset()

    def check_mount(self, enabled: bool) -> None:
        """Judge the mounting while the arm is enabled. The verdict stays until it next is."""
        self._mount = MountCheck(self._rig.plate) if enabled else None
        self._mount_problem = "" if enabled else self._mount_problem

    def look(self, message: Any, tilt: Array | None = None) -> Detection:
        """Find the ball. With the ``tilt``, it notices a frozen picture or a turned plate."""
        self.detection = self._look(message, tilt)
        return self.detection

    def set_colour(self, settings: TrackerSettings) -> None:
        """Look for this colour from the next picture on."""
        self._rig = self._rig.model_copy(update={"tracker": settings})
        if self._lens:
            self._take(self._lens, self._size)

    def _look(self, message: Any, tilt: Array | None) -> Detection:
        try:
            if self._tracker is None:
                raise UserError(self._no_lens)
            self.image = decode(message)
            if self._lens and (size := self.image.shape[1::-1]) != self._size:
                self._take(self._lens, size)
            detection = self._tracker.find(self.image)
        except (UserError, cv2.error) as error:
            unusable = "the image or its calibration is unusable; check the camera's driver"
            self.stream_problem = str(error) if isinstance(error, UserError) else unusable
            return Detection(problem=self.stream_problem)
        self.stream_problem, rotation = "", detection.plate_rotation
        if tilt is None or rotation is None:
            return detection
        if self._is_frozen(self.image, tilt):
            return Detection(problem="camera fault: its picture is frozen; restart its driver")
        if self._mount and not self._mount_problem:
            self._mount_problem = self._mount.problem(rotation, tilt)
        return Detection(problem=self._mount_problem) if self._mount_problem else detection

    def _take(self, lens: CameraInfo, size: tuple[int, int] | None) -> None:
        self.camera = camera_from(lens, self._rectified, size)
        self._tracker = Tracker(self._rig, self.camera)
        self._lens, self._size = lens, size

    def _is_frozen(self, image: Image, tilt: Array) -> bool:
        checksum = zlib.crc32(image[::16].tobytes())
        if checksum != self._checksum:
            self._checksum, self._tilt_then, self._frozen = checksum, tilt, False
        self._frozen |= bool(np.abs(tilt - self._tilt_then).max() > FROZEN_TILT)
        return self._frozen
