"""Following the plate from frame to frame, and searching for it when that fails."""

from collections.abc import Sequence

import cv2
import numpy as np

from ballplate_control.errors import UserError
from ballplate_control.vision import aruco
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.images import Image
from ballplate_control.vision.plate import ENOUGH_MARKERS, FEWEST_WHOLE, PlateFit, PlateFitter
from ballplate_control.vision.pose import PlateView, view_from_points
from ballplate_control.vision.reading import PatternReader
from ballplate_control.vision.vision_settings import VisionRig

#: A change of pose (rad) between two frames that one fit does not follow exactly.
_LARGE_TURN = 0.05
_LAYOUT = (
    "the markers do not fit the plate's layout; place them as `ballplate markers` shows, check "
    "markers.size_m, markers.offset_m and the camera's calibration, and run `ballplate calibrate`"
)


class NotSeen(UserError):
    """This frame does not show what is needed. The next one may."""


class PlateLocator:
    """Finds the plate in each frame of one camera."""

    def __init__(self, rig: VisionRig, camera: CameraModel) -> None:
        rig.require_markers_on_plate()
        self._settings, self._camera = rig.tracker, camera
        self._reader, self._corners = PatternReader(rig.markers), aruco.corners(rig.markers)
        self._fitter = PlateFitter(rig.markers, self._reader)
        self._outline = aruco.SQUARE * rig.plate.size_m / 2
        self.reset()

    def reset(self) -> None:
        """Forget where the plate was."""
        self._last: PlateFit | None = None
        self._followed = 0

    def locate(self, image: Image) -> PlateFit:
        """The plate in this frame. Raises :class:`NotSeen` with the reason."""
        self._camera.check_size(image)
        last, self._last = self._last, None
        fit = self._follow(image, last) if last else None
        self._followed += 1
        if fit is None or self._followed >= self._settings.search_every:
            self._followed = 0
            ids, pixels = detect_once(image)
            fit = fit or self._acquire(image, ids, pixels)
            self._check_area(fit.view)
        self._last = fit
        return fit

    def _follow(self, image: Image, last: PlateFit) -> PlateFit | None:
        fit = self._fitter.fit(image, last.view, last.markers)
        turn = np.abs(fit.view.rotation - last.view.rotation).max()
        if len(fit.markers) < len(last.markers) or turn > _LARGE_TURN:
            # A marker may be hidden, or the plate may have moved almost out of reach.
            fit = self._fitter.fit(image, fit.view, fit.markers or last.markers)
        return fit if self._exact(fit) and len(fit.markers) >= ENOUGH_MARKERS else None

    def _acquire(self, image: Image, ids: list[int], pixels: np.ndarray) -> PlateFit:
        if not ids:
            raise NotSeen(
                "no markers in view; aim the camera at the plate, check light and focus, and turn "
                "mirroring off (`ballplate markers` prints the markers)"
            )
        if len(ids) < FEWEST_WHOLE:
            raise _too_few(ids)
        points = self._corners[ids].reshape(-1, 3)
        view = view_from_points(self._camera, points, pixels.reshape(-1, 2))
        self._check_area(view)
        fit = self._fitter.fit(image, view, ids)
        if len(ids) == FEWEST_WHOLE:
            view = self._reader.swing(image, fit.view, ids)
            others = np.flatnonzero(self._reader.partly(image, view)).tolist()
            fit = self._fitter.fit(image, view, ids + others)
        fit = self._fitter.fit(image, fit.view, fit.markers or ids)
        if not self._exact(fit) or len(fit.markers) < min(len(ids), ENOUGH_MARKERS):
            raise NotSeen(_LAYOUT)
        if len(fit.markers) < ENOUGH_MARKERS:
            raise _too_few(fit.markers)
        return fit

    def _exact(self, fit: PlateFit) -> bool:
        return fit.error_m <= self._settings.max_marker_error_m

    def _check_area(self, view: PlateView) -> None:
        area = cv2.contourArea(view.pixels(self._outline).astype(np.float32))
        if area < self._settings.min_plate_area * self._camera.width * self._camera.height:
            raise NotSeen(
                "the plate is too small in the image; move the camera closer, or lower "
                "tracker.min_plate_area"
            )


def detect_once(image: Image) -> tuple[list[int], np.ndarray]:
    """The markers' ids and pixels, unless an id repeats."""
    ids, pixels = aruco.detect(image)
    for marker in aruco.IDS:
        if ids.count(marker) > 1:
            raise NotSeen(f"marker {marker} is in view twice; take the spare one away")
    return ids, pixels


def _too_few(ids: Sequence[int]) -> NotSeen:
    hidden = ", ".join(str(marker) for marker in aruco.IDS if marker not in ids)
    return NotSeen(f"too few markers in view; uncover {hidden}, or move the camera to see them")
