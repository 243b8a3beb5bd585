"""The ArUco markers: their patterns, their places on the plate, and a whole-image search."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import cv2
import numpy as np

from ballplate_control.arrays import Array, Mask
from ballplate_control.vision.images import Image
from ballplate_control.vision.vision_settings import MarkerSettings

IDS = (0, 1, 2, 3)
#: Cells along a marker's side: four bits and the black border.
CELLS = 6
QUADRANTS = np.array([[-1.0, -1], [1, -1], [-1, 1], [1, 1]])
#: A square's corners in ArUco's order: clockwise from the top left.
SQUARE = np.array([[-1.0, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])
_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
# OpenCV 4.7 replaced ArUco's functions with a class, and ROS 2 Jazzy has 4.6.
_OLD_API = not hasattr(cv2.aruco, "ArucoDetector")


def pattern(marker: int) -> Mask:
    """Which of a marker's 6 x 6 cells are white, from its top row (+y) down."""
    draw = cv2.aruco.drawMarker if _OLD_API else cv2.aruco.generateImageMarker
    return draw(_DICTIONARY, marker, CELLS) > 0


def centres(settings: MarkerSettings) -> Array:
    """The markers' centres ``(4, 3)`` in the plate frame, by id."""
    return np.pad(settings.offset_m * QUADRANTS + settings.shifts_m, ((0, 0), (0, 1)))


def turned(settings: MarkerSettings, vectors: Array) -> Array:
    """Vectors ``(n, 3)`` of an upright marker, for each marker as it was glued: ``(4, n, 3)``."""
    turns = [cv2.Rodrigues(np.radians([0.0, 0.0, each]))[0] for each in settings.turns_deg]
    return vectors @ np.swapaxes(turns, 1, 2)


def placed(settings: MarkerSettings, points: Array) -> Array:
    """The same for points, in sides from a marker's centre. They come out in the plate frame."""
    return centres(settings)[:, None] + settings.size_m * turned(settings, points)


def corners(settings: MarkerSettings) -> Array:
    """The markers' corners ``(4, 4, 3)`` in the plate frame, by id."""
    return placed(settings, SQUARE / 2)


def detect(image: Image) -> tuple[list[int], Array]:
    """The ids of the plate's markers in an image, with repeats, and their pixels ``(n, 4, 2)``."""
    found, ids, _ = _detector()(image)
    ids = np.ravel([] if ids is None else ids)
    ours = np.isin(ids, IDS)
    return ids[ours].tolist(), np.array(found, dtype=float).reshape(-1, 4, 2)[ours]


def ids_in(image: Image, dictionary: str) -> list[int]:
    """The ids of all the markers of one of OpenCV's dictionaries."""
    ids = _detector(dictionary)(image)[1]
    return np.ravel([] if ids is None else ids).tolist()


@cache
def _detector(name: str = "DICT_4X4_50") -> Callable[[Image], Any]:
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, name))
    options = cv2.aruco.DetectorParameters_create() if _OLD_API else cv2.aruco.DetectorParameters()
    # Read only the middle of each cell, which blur leaves alone.
    options.perspectiveRemovePixelPerCell = 8
    options.perspectiveRemoveIgnoredMarginPerCell = 0.3
    if _OLD_API:
        return partial(cv2.aruco.detectMarkers, dictionary=dictionary, parameters=options)
    return cv2.aruco.ArucoDetector(dictionary, options).detectMarkers
