"""The plate's pose, fitted to the outer edges of its markers.

Edges serve better than corners: there are more of them, so the pose is more exact, a marker that
the ball half hides still helps, and following them takes a few thousand pixels, not the image.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ballplate_control.arrays import Array, Mask, cross
from ballplate_control.vision import aruco
from ballplate_control.vision.colour import tint
from ballplate_control.vision.edges import Scan, least_squares
from ballplate_control.vision.images import Image
from ballplate_control.vision.pose import PlateView
from ballplate_control.vision.reading import MIN_CONTRAST, PatternReader
from ballplate_control.vision.vision_settings import MarkerSettings

#: A pose takes three markers. Two must be whole, since only a whole pattern proves an id.
ENOUGH_MARKERS, FEWEST_WHOLE = 3, 2
#: Where each side is crossed, in sides from its middle.
_ALONG = np.linspace(-0.38, 0.38, 5)
_OUTWARDS = np.array([[1.0, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
#: How far an edge is looked for, in cells. The next dark-to-light edge is two cells in.
_REACH = 1.3
#: Per iteration, the residual (in cells) at which an edge point counts a quarter.
_SCALES = (0.15, 0.08)
#: The edge points, of 20, that a marker needs in order to count.
_MIN_POINTS = 3


@dataclass(frozen=True, eq=False)
class PlateFit:
    """A pose, the ids of the markers that it rests on, and their edges' mean error."""

    view: PlateView
    markers: tuple[int, ...]
    error_m: float


class PlateFitter:
    """Improves a pose that is right to about one marker cell."""

    def __init__(self, settings: MarkerSettings, reader: PatternReader) -> None:
        self._cell = settings.size_m / aruco.CELLS
        outwards = _OUTWARDS.repeat(len(_ALONG), axis=0)
        along = np.roll(_OUTWARDS, 1, axis=0)[:, None] * _ALONG[:, None]
        self._points = aruco.placed(settings, outwards / 2 + along.reshape(-1, 3)).reshape(-1, 3)
        self._normals = aruco.turned(settings, outwards).reshape(-1, 3)
        self._owners = np.repeat(aruco.IDS, len(outwards))
        self._reach = _REACH * self._cell * self._normals
        self._ends = np.stack([self._points - self._reach, self._points + self._reach], axis=1)
        self._scan = Scan(samples=23, blur=0.12)
        self._reader = reader

    def fit(self, image: Image, view: PlateView, expected: Sequence[int]) -> PlateFit:
        """The pose near ``view`` that fits the image best, starting from the ``expected`` ids."""
        rays, usable = self._edges(image, view)
        guessed = np.array([marker in expected for marker in aruco.IDS])
        view, errors = self._solve(view, rays, usable & guessed[self._owners])
        trusted = self._confirmed(image, view, usable)
        if trusted.sum() >= ENOUGH_MARKERS and (trusted != guessed).any():
            view, errors = self._solve(view, rays, usable & trusted[self._owners])
            trusted &= self._confirmed(image, view, usable)
        errors = errors[usable & trusted[self._owners]]
        error = float(np.abs(errors).sum()) / len(errors) if len(errors) else np.inf
        return PlateFit(view, tuple(np.flatnonzero(trusted).tolist()), error)

    def _confirmed(self, image: Image, view: PlateView, usable: Mask) -> Mask:
        """The markers whose patterns are where ``view`` puts them, and whose edges can hold it."""
        held = usable.reshape(len(aruco.IDS), -1).sum(axis=1) >= _MIN_POINTS
        whole = held & self._reader.whole(image, view)
        if whole.sum() == FEWEST_WHOLE:
            return whole | (held & self._reader.partly(image, view))
        return whole

    def _edges(self, image: Image, view: PlateView) -> tuple[Array, Mask]:
        """The camera's rays to the edge points, and which of these look like a marker's edge."""
        colours = self._scan.colours(image, view.pixels(self._ends))
        place, rise = self._scan.peaks(self._scan.slopes(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)))
        # Where the ball or a hand makes the edge, the line holds more colour than contrast.
        usable = rise > np.maximum(tint(colours)[:, 4:-4].max(axis=1), MIN_CONTRAST)
        return view.in_camera(self._points + place[:, None] * self._reach), usable

    def _solve(self, view: PlateView, rays: Array, usable: Mask) -> tuple[PlateView, Array]:
        """Two Gauss-Newton steps, the second robust. Also gives each edge point's error (m)."""
        jacobian = self._jacobian(view)
        step = least_squares(jacobian, self._offsets(view, rays), usable)
        view = view.moved(step[:3], step[3:6])
        offsets = self._offsets(view, rays)
        errors = offsets - step[6]
        for scale in _SCALES:
            weights = usable / (1 + (errors / (scale * self._cell)) ** 2) ** 2
            step = least_squares(jacobian, offsets, weights)
            errors = offsets - jacobian @ step
        return view.moved(step[:3], step[3:6]), errors + step[6]

    def _offsets(self, view: PlateView, rays: Array) -> Array:
        """How far outside its place (m) each ray meets the plate."""
        return np.einsum("ij,ij->i", view.meet(rays) - self._points, self._normals)

    def _jacobian(self, view: PlateView) -> Array:
        """How far each edge seems to move outwards with the plate's turn, its shift, and bloom.

        Bloom is the one distance by which blur and exposure move all the edges.
        """
        sight = self._points - view.eye
        # A point that moves by d seems to move along n by m . d, with m = n - z (n . s) / s_z
        m = self._normals.copy()
        m[:, 2] = -np.einsum("ij,ij->i", self._normals, sight) / sight[:, 2]
        return np.column_stack([cross(self._points, m), m, np.ones(len(m))])
