"""Fitting a circle to the ball's outline, along spokes from a guess of its centre."""

import math

import cv2
import numpy as np

from ballplate_control.arrays import Array, Mask
from ballplate_control.vision.colour import BallColour
from ballplate_control.vision.edges import Scan, least_squares
from ballplate_control.vision.images import Image

_SPOKES = 32
#: How far the outline is looked for, and how far it may stray from a circle, in radii.
_REACH, _ROUNDNESS = 0.6, 0.1
_MIN_CONTRAST = 10
_ANGLES = np.arange(_SPOKES) * 2 * np.pi / _SPOKES
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
#: Both ends of each spoke, in radii from the guessed centre.
ENDS = _DIRECTIONS[:, None] * [[1 - _REACH], [1 + _REACH]]
#: Triples of spokes, each within half a turn, so that one lies on whichever side is visible.
_TRIPLES = (np.arange(0, _SPOKES, 2)[:, None] + np.arange(3) * _SPOKES // 4) % _SPOKES
#: With less of the outline on the circle, edges this near to it (in radii) are preferred, if they
#: have this fraction of the strongest one's strength.
_CLEAR, _NEAR, _RIVAL = 0.85, 0.2, 0.7


class Outline:
    """Lengths are in ball radii, on the plane of the spokes."""

    def __init__(self, colour: BallColour) -> None:
        self._colour = colour
        self._scan, self._broad_scan = Scan(samples=25, blur=0.12), Scan(samples=25, blur=0.25)

    def fit(self, image: Image, ends: Array) -> tuple[Array, float, float]:
        """Centre, radius and the fraction of spokes that agree, from :data:`ENDS` in pixels."""
        strength = self._strength(self._scan.colours(image, ends))
        place, strongest = self._scan.peaks(strength)
        centre, radius, fraction = _circle(place, strongest > _MIN_CONTRAST)
        if fraction >= _CLEAR:
            return centre, radius, fraction
        # A marker's or the plate's edge may run beside the outline, and be the stronger.
        gaps = 1 + _REACH * self._scan.places - (radius + _DIRECTIONS @ centre)[:, None]
        place, near = self._scan.peaks(strength / (1 + (gaps / _NEAR) ** 2))
        return _circle(place, near > np.maximum(_RIVAL * strongest, _MIN_CONTRAST))

    def _strength(self, colours: Image) -> np.ndarray:
        """Large where the ball's colour fades outwards and the picture has a sharp edge.

        Colour tells the ball's edge from a marker's or a shadow's, but JPEG and YUV blur it.
        Brightness stays sharp.
        """
        absence = -self._colour.amount(colours)
        brightness = self._scan.slopes(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY))
        sharp = cv2.magnitude(self._scan.slopes(absence), brightness)
        return np.sqrt(sharp * np.maximum(self._broad_scan.slopes(absence), 0))


def _circle(place: Array, usable: Mask) -> tuple[Array, float, float]:
    """Centre and radius of the circle that most of the spokes' edges are on, and their fraction."""
    # |p|² = 2 c . p + (r² - |c|²) is linear, and its residual is 2 r times a point's distance
    lengths, terms = 1 + _REACH * place, np.ones((_SPOKES, 3))
    terms[:, :2], squares = 2 * lengths[:, None] * _DIRECTIONS, lengths**2
    solution, on_circle = least_squares(terms, squares, usable), usable
    if np.abs(terms @ solution - squares).max() > _ROUNDNESS:
        trials = np.linalg.solve(terms[_TRIPLES], squares[_TRIPLES, None])[..., 0]
        misses = np.minimum(np.abs(trials @ terms.T - squares), 2 * _ROUNDNESS)
        on_circle = usable & (misses[(misses @ usable).argmin()] < 2 * _ROUNDNESS)
        solution = least_squares(terms, squares, on_circle)
    x, y, rest = solution.tolist()
    return solution[:2], math.sqrt(abs(rest + x * x + y * y)), np.count_nonzero(on_circle) / _SPOKES
