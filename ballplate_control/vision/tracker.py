"""From a camera's frames to the ball's position on the plate."""

from dataclasses import dataclass, field

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision.ball import BallFinder, Spot
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.images import MONO, Image, is_mono
from ballplate_control.vision.locator import NotSeen, PlateLocator
from ballplate_control.vision.pose import PlateView
from ballplate_control.vision.vision_settings import VisionRig


@dataclass(frozen=True, eq=False)
class Detection:
    """What one frame shows."""

    #: The ball's centre in the plate frame (m); NaN when it is not seen.
    position: Array = field(default_factory=lambda: np.full(2, np.nan))
    #: Why it is not seen, and what to do; empty when it is.
    problem: str = ""
    #: The ids of the markers that the pose rests on.
    markers: tuple[int, ...] = ()
    #: The plate's pose, if it was found.
    view: PlateView | None = None

    @property
    def plate_rotation(self) -> Array | None:
        """The plate's axes, as columns, in the camera's frame (x right, y down, z ahead)."""
        return self.view.rotation if self.view else None


class Tracker:
    """Finds the ball in one camera's frames. The same frames in order give the same results."""

    def __init__(self, rig: VisionRig, camera: CameraModel) -> None:
        self._rig, self._had_ball = rig, False
        self._plate, self._ball = PlateLocator(rig, camera), BallFinder(rig)

    def reset(self) -> None:
        """Forget the earlier frames."""
        self._plate.reset()
        self._had_ball = False

    def find(self, image: Image) -> Detection:
        """Look at the next frame. One of another size than the calibration is a ``UserError``."""
        try:
            plate, image = self._plate.locate(image)
        except NotSeen as problem:
            return Detection(problem=str(problem))
        try:
            position = self._choose(image, plate.view).position
        except NotSeen as problem:
            if self._had_ball:  # the light may have changed
                self._plate.search_next()
            self._had_ball = False
            return Detection(problem=str(problem), markers=plate.markers, view=plate.view)
        self._had_ball = True
        return Detection(position, "", plate.markers, plate.view)

    def _choose(self, image: Image, view: PlateView) -> Spot:
        spots = self._ball.spots(image, view)
        reach = self._rig.plate.size_m / 2 + self._rig.tracker.edge_margin_m
        spots = [spot for spot in spots if np.abs(spot.position).max() <= reach]
        faults = [self._fault(spot) for spot in spots]
        balls = [spot for spot, fault in zip(spots, faults, strict=True) if not fault]
        # Two guesses can lead to one ball.
        for other in balls[1:]:
            if np.linalg.norm(other.position - balls[0].position) > self._rig.ball.radius_m:
                raise NotSeen("more than one ball is on the plate; take the others away")
        if balls:
            return balls[0]
        if faults:
            raise NotSeen(faults[0])
        raise NotSeen(MONO if is_mono(image) else self._ball.why_none(image, view))

    def _fault(self, spot: Spot) -> str:
        if spot.outline < self._rig.tracker.min_outline:
            return (
                "what has the ball's colour is not round; uncover the ball, or check ball.radius_m"
            )
        if abs(spot.size - 1) > self._rig.tracker.size_tolerance:
            return "what has the ball's colour is not of its size; check ball.radius_m"
        return ""
