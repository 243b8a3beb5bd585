"""Following the plate from frame to frame, and searching for it when that fails."""

from collections.abc import Sequence

import cv2
import numpy as np

from ballplate_control.errors import UserError
from ballplate_control.vision import aruco
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.diagnosis import LAYOUT, NO_MARKERS, why_misfit, why_unseen
from ballplate_control.vision.images import Image
from ballplate_control.vision.plate import ENOUGH_MARKERS, FEWEST_WHOLE, PlateFit, PlateFitter
from ballplate_control.vision.pose import PlateView, view_from_points
from ballplate_control.vision.reading import PatternReader
from ballplate_control.vision.vision_settings import VisionRig
from ballplate_control.vision.white_balance import WhiteBalance

#: A change of pose (rad) between two frames that one fit does not follow exactly.
_LARGE_TURN = 0.05


class NotSeen(UserError):
    """This frame does not show what is needed. The next one may."""


class _Doubtful(NotSeen):
    """A closer look may find another cause."""


class PlateLocator:
    """Finds the plate in each frame of one camera."""

    def __init__(self, rig: VisionRig, camera: CameraModel) -> None:
        rig.require_markers_on_plate()
        self._settings, self._camera = rig.tracker, camera
        self._reader, self._corners = PatternReader(rig.markers), aruco.corners(rig.markers)
        self._fitter = PlateFitter(rig.markers, self._reader)
        self._outline = aruco.SQUARE * rig.plate.size_m / 2
        self._markers = rig.markers
        #: Whether the plate has ever been found; and until then, the last diagnosis and its age.
        self._ever_found, self._diagnosis, self._diagnosis_age = False, ("", ""), 0
        self.reset()

    def reset(self) -> None:
        """Forget where the plate was."""
        self._last: PlateFit | None = None
        self._followed, self._balance = 0, WhiteBalance()

    def search_next(self) -> None:
        """Search the whole of the next frame, and measure its light."""
        self._followed = self._settings.search_every

    def locate(self, frame: Image) -> tuple[PlateFit, Image]:
        """The plate, and the frame as under white light. Raises ``NotSeen`` with the reason."""
        self._camera.check_size(frame)
        last, self._last = self._last, None
        image = self._balance(frame)
        fit = self._follow(image, last) if last else None
        self._followed += 1
        if fit is None or self._followed >= self._settings.search_every:
            self._followed = 0
            ids, pixels = detect_once(frame)
            self._balance.measure(frame, ids, pixels)
            image = self._balance(frame)
            try:
                fit = fit or self._acquire(image, ids, pixels)
                self._check_area(fit.view)
            except _Doubtful as problem:
                raise NotSeen(self._diagnose(str(problem), frame, ids, pixels)) from None
        self._last, self._ever_found = fit, True
        return fit, image

    def _diagnose(self, plain: str, frame: Image, ids: list[int], pixels: np.ndarray) -> str:
        """The cause behind a ``plain`` reason. On a rig that has worked, no tick waits for that."""
        if self._ever_found:
            return plain
        self._diagnosis_age += 1
        if plain != self._diagnosis[0] or self._diagnosis_age >= self._settings.search_every:
            if len(ids) < ENOUGH_MARKERS:
                cause = why_unseen(frame, ids)
            else:
                cause = why_misfit(self._markers, self._camera, frame, ids, pixels)
            self._diagnosis, self._diagnosis_age = (plain, cause or plain), 0
        return self._diagnosis[1]

    def _follow(self, image: Image, last: PlateFit) -> PlateFit | None:
        fit = self._fitter.fit(image, last.view, last.markers)
        turn = np.abs(fit.view.rotation - last.view.rotation).max()
        if len(fit.markers) < len(last.markers) or turn > _LARGE_TURN:
            # A marker may be hidden, or the plate may have moved almost out of reach.
            fit = self._fitter.fit(image, fit.view, fit.markers or last.markers)
        return fit if self._exact(fit) and len(fit.markers) >= ENOUGH_MARKERS else None

    def _acquire(self, image: Image, ids: list[int], pixels: np.ndarray) -> PlateFit:
        if not ids:
            raise _Doubtful(NO_MARKERS)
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
        if not (self._exact(fit) and len(fit.markers) >= ENOUGH_MARKERS):
            raise _too_few(ids) if len(ids) < ENOUGH_MARKERS else _Doubtful(LAYOUT)
        return fit

    def _exact(self, fit: PlateFit) -> bool:
        return fit.error_m <= self._settings.max_marker_error_m

    def _check_area(self, view: PlateView) -> None:
        area = cv2.contourArea(view.pixels(self._outline).astype(np.float32))
        if area < self._settings.min_plate_area * self._camera.width * self._camera.height:
            raise _Doubtful(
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
    return _Doubtful(f"too few markers in view; uncover {hidden}, or move the camera to see them")
