"""Checking a pose of the plate against the markers' patterns."""

import cv2
import numpy as np

from ballplate_control.arrays import Array, Mask
from ballplate_control.vision import aruco
from ballplate_control.vision.colour import tint
from ballplate_control.vision.images import Image, sample
from ballplate_control.vision.pose import PlateView
from ballplate_control.vision.vision_settings import MarkerSettings

#: The least difference between a marker's white and its black, of 255.
MIN_CONTRAST = 15
#: A cell more saturated than this is under the ball or a hand.
_MAX_SATURATION = 0.4
#: A half-hidden marker needs this many cells in sight, and this fraction of them right.
_MIN_CELLS, _MIN_FRACTION = 16, 0.88
#: The turns about two markers that are tried in order to find a third (rad).
_SWINGS = np.linspace(-0.6, 0.6, 81)


class PatternReader:
    """Looks at the middle of each cell of each marker, and of the white ring around it."""

    def __init__(self, settings: MarkerSettings) -> None:
        self._centres = aruco.centres(settings)
        across = (np.arange(-1, aruco.CELLS + 1) + 0.5) / aruco.CELLS - 0.5
        grid = np.array([(x, -y, 0) for y in across for x in across])
        patterns = [np.pad(aruco.pattern(each), 1, constant_values=True) for each in aruco.IDS]
        self._cells = aruco.placed(settings, grid)
        self._white = np.reshape(patterns, (len(patterns), -1))
        own = np.abs(grid).max(axis=1) < 0.5
        self._own_cells, self._own_white = self._cells[:, own].copy(), self._white[:, own]

    def whole(self, image: Image, view: PlateView) -> Mask:
        """Which markers show their pattern: every white cell is lighter than every black."""
        grey = cv2.cvtColor(sample(image, view.pixels(self._own_cells)), cv2.COLOR_BGR2GRAY)
        darkest_white = np.where(self._own_white, grey, 255).min(axis=1).astype(int)
        return darkest_white - np.where(self._own_white, 0, grey).max(axis=1) > MIN_CONTRAST

    def partly(self, image: Image, view: PlateView) -> Mask:
        """Which markers show their pattern wherever nothing coloured hides it."""
        return _agreement(sample(image, view.pixels(self._cells)), self._white) > 0

    def swing(self, image: Image, view: PlateView, pair: list[int]) -> PlateView:
        """The view turned about the line through two markers until the others match best.

        Two markers fix that turn too poorly for an edge search to reach the others.
        """
        pivot, end = self._centres[pair]
        axis = (end - pivot) / np.linalg.norm(end - pivot)
        views = [view.moved(turn * axis, pivot).moved(np.zeros(3), -pivot) for turn in _SWINGS]
        others = [marker for marker in aruco.IDS if marker not in pair]
        points = np.concatenate([each.in_camera(self._cells[others]) for each in views])
        white = np.tile(self._white[others], (len(views), 1))
        scores = _agreement(sample(image, view.camera.project(points)), white)
        return views[scores.reshape(len(views), -1).sum(axis=1).argmax()]


def _agreement(colours: Image, white: Mask) -> Array:
    """For each row of cells, its contrast times the cells that are right; 0 if too few are."""
    grey = cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)
    clear = tint(colours) <= _MAX_SATURATION * colours.max(axis=2) + MIN_CONTRAST
    light, dark = (
        (grey * cells).sum(axis=1) / np.maximum(cells.sum(axis=1), 1)
        for cells in (clear & white, clear & ~white)
    )
    # Blur and shadow dim white cells more than they lighten black ones.
    right = (clear & (white == (grey > (0.4 * light + 0.6 * dark)[:, None]))).sum(axis=1)
    enough = (right >= np.maximum(_MIN_FRACTION * clear.sum(axis=1), _MIN_CELLS)) & (
        (clear & ~white).sum(axis=1) >= _MIN_CELLS // 4
    )
    return np.where(enough & (light - dark > MIN_CONTRAST), right * (light - dark), 0.0)
