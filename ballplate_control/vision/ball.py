"""The ball: found by its colour on a coarse map of the plate, then measured by its outline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision.colour import BallColour, tint
from ballplate_control.vision.diagnosis import DARK
from ballplate_control.vision.images import Image, sample
from ballplate_control.vision.outline import ENDS, Outline
from ballplate_control.vision.pose import PlateView
from ballplate_control.vision.vision_settings import VisionRig

#: The map's cells in one ball radius, and the sides of squares that lie in and around a ball.
_CELLS, _INSIDE, _AROUND = 3, 5, 9
#: The map is projected exactly at this many points a side, and by a polynomial in between.
_KNOTS = 7
#: By how much the inner square must be fuller of colour than the outer. A whole ball gives 0.6.
_MIN_SPOT = 0.22
_MAX_SPOTS = 5
#: The least by which a ball must be more colourful than its surroundings, of 255.
_MIN_TINT = 10


@dataclass(frozen=True, eq=False)
class Spot:
    """Something of the ball's colour, measured as if it were a sphere lying on the plate."""

    #: Its centre in the plate frame (m).
    position: Array
    #: Its apparent radius, as a fraction of the ball's.
    size: float
    #: The fraction of its outline that lies on one circle.
    outline: float


class PlateMap:
    """The plate from straight above, at the height of the ball's centre."""

    def __init__(self, rig: VisionRig) -> None:
        self._radius = radius = rig.ball.radius_m
        cell = radius / _CELLS
        half = math.ceil((rig.plate.size_m / 2 + rig.tracker.edge_margin_m) / cell) + _CELLS
        #: The x of each column, and the y of each row.
        self.places = np.arange(-half, half + 1) * cell
        inside = np.abs(self.places) <= rig.plate.size_m / 2
        self._on_plate = np.outer(inside, inside)
        knots = np.cos(np.linspace(0, np.pi, _KNOTS)) * self.places[-1]
        self._knots = np.array([[(x, y, radius) for x in knots] for y in knots])
        spread = np.vander(self.places, _KNOTS) @ np.linalg.inv(np.vander(knots))
        self._down = spread.astype(np.float32)
        self._across = np.kron(spread.T, np.eye(2)).astype(np.float32)

    def point(self, row: int, column: int) -> Array:
        """A cell's centre in the plate frame."""
        return np.array([self.places[column], self.places[row], self._radius])

    def most_colourful(self, colours: Image, near: Array | None = None) -> Array | None:
        """The ball-sized spot on the plate that stands out most in any hue, if one does."""
        score = spot_score(tint(colours)) * self._on_plate
        if near is not None:
            score *= (
                np.hypot(self.places - near[0], self.places[:, None] - near[1]) < 2 * self._radius
            )
        return (
            self.point(*divmod(int(score.argmax()), len(score)))
            if score.max() >= _MIN_TINT
            else None
        )

    def draw(self, image: Image, view: PlateView) -> Image:
        """The map's colours in this image."""
        knots = view.pixels(self._knots).astype(np.float32).reshape(_KNOTS, -1)
        pixels = self._down @ (knots @ self._across)
        return sample(image, pixels.reshape(len(pixels), -1, 2))


class BallFinder:
    """Looks at the whole plate in every frame, so it finds the ball wherever it is put."""

    def __init__(self, rig: VisionRig) -> None:
        self._radius = rig.ball.radius_m
        self._map, self._colour = PlateMap(rig), BallColour(rig.tracker)
        self._outline = Outline(self._colour)

    def spots(self, image: Image, view: PlateView) -> list[Spot]:
        """Whatever has the ball's colour and about its size, the most ball-like first."""
        return [self._measure(image, view, guess) for guess in self._guesses(image, view)]

    def why_none(self, image: Image, view: PlateView) -> str:
        """Why nothing has the ball's colour."""
        colours = self._map.draw(image, view)
        level, spot = np.median(colours.max(axis=2)), self._map.most_colourful(colours)
        if level < DARK:
            return "the plate is too dark to tell colours; add light, or lengthen the exposure"
        glare = "; or if it is overexposed, shorten the exposure" * bool(level == 255)
        if spot is None:
            advice = "no ball on the plate; put it back, or run `ballplate calibrate` on its colour"
            return advice + glare
        return (
            "no ball on the plate has the set colour, but something there has another; if that is "
            f"the ball in this light, run `ballplate calibrate`{glare}"
        )

    def _guesses(self, image: Image, view: PlateView) -> Iterator[Array]:
        score = spot_score(self._colour.mask(self._map.draw(image, view)))
        for _ in range(_MAX_SPOTS):
            row, column = divmod(int(score.argmax()), len(score))
            if score[row, column] < 255 * _MIN_SPOT:
                return
            yield self._map.point(row, column)
            cv2.circle(score, (column, row), _INSIDE, 0, cv2.FILLED)

    def _measure(self, image: Image, view: PlateView, guess: Array) -> Spot:
        """A sphere's outline is a circle only on a plane that faces the camera: measure there."""
        centre = view.in_camera(guess)
        axes = self._radius * facing_axes(centre)
        offset, size, outline = self._outline.fit(image, view.camera.project(centre + ENDS @ axes))
        return Spot(view.meet(centre + offset @ axes, self._radius)[:2], size, outline)


def spot_score(levels: Image) -> Image:
    """By how much a ball-sized patch around each cell of a map exceeds its surroundings."""
    return cv2.subtract(cv2.blur(levels, (_INSIDE,) * 2), cv2.blur(levels, (_AROUND,) * 2))


def facing_axes(point: Array) -> Array:
    """Two unit vectors ``(2, 3)``, square to each other and to the camera's ray to ``point``."""
    x, y, z = point.tolist()
    side, length = math.hypot(x, z), math.hypot(x, y, z)
    return np.array([[z * length, 0, -x * length], [-x * y, side**2, -y * z]]) / (side * length)
