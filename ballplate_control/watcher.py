"""The tracker on a live camera: any fault of the stream becomes a reason, never an exception."""

import zlib
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.mount import MountCheck
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.images import Image, decode
from ballplate_control.vision.tracker import Sighting, Tracker

#: A picture that stays the same while the plate turns this far (rad) is frozen.
FROZEN_TILT = 0.01


class Watcher:
    """Takes duck-typed ``CameraInfo`` and image messages."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._tracker: Tracker | None = None
        self._lens: tuple[Any, ...] = ()
        self._no_lens = "waiting for camera/camera_info; give the camera's driver its calibration"
        self._checksum, self._tilt_then, self._frozen = -1, np.zeros(2), False
        #: The last picture that could be decoded.
        self.image: Image | None = None
        #: Why the last message could not be searched at all; empty if it could.
        self.stream_problem = ""
        self._mount: MountCheck | None = None
        self._mount_problem = ""

    def calibrate(self, info: Any) -> None:
        """Take the camera's lens. Drivers repeat it with every image."""
        lens = (info.width, info.height, info.distortion_model, bytes(info.k), bytes(info.d))
        if lens != self._lens:
            self._lens, self._tracker = lens, None
            try:
                self._tracker = Tracker(self._rig, CameraModel.from_message(info))
            except UserError as error:
                self._no_lens = str(error)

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

    def look(self, message: Any, tilt: Array | None = None) -> Sighting:
        """Find the ball. With the ``tilt``, it notices a frozen picture or a turned plate."""
        try:
            if self._tracker is None:
                raise UserError(self._no_lens)
            self.image = decode(message)
            sighting = self._tracker.find(self.image)
        except UserError as error:
            self.stream_problem = str(error)
            return Sighting(problem=self.stream_problem)
        self.stream_problem, rotation = "", sighting.plate_rotation
        if tilt is None or rotation is None:
            return sighting
        if self._is_frozen(self.image, tilt):
            return Sighting(problem="camera fault: its picture is frozen; restart its driver")
        if self._mount and not self._mount_problem:
            self._mount_problem = self._mount.problem(rotation, tilt)
        return Sighting(problem=self._mount_problem) if self._mount_problem else sighting

    def _is_frozen(self, image: Image, tilt: Array) -> bool:
        checksum = zlib.crc32(image[::16].tobytes())
        if checksum != self._checksum:
            self._checksum, self._tilt_then, self._frozen = checksum, tilt, False
        self._frozen |= bool(np.abs(tilt - self._tilt_then).max() > FROZEN_TILT)
        return self._frozen
