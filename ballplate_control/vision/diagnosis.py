"""Why the plate was not found. It takes many frames' time, so it is for one never yet seen."""

from collections.abc import Callable, Sequence
from itertools import permutations, product

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision import aruco
from ballplate_control.vision.camera_model import CALIBRATE, CameraModel
from ballplate_control.vision.images import Image
from ballplate_control.vision.pose import PlateView, view_from_points
from ballplate_control.vision.vision_settings import MarkerSettings

LAYOUT = (
    "the markers do not fit the plate's layout; place them as `ballplate markers` shows, check "
    "markers.size_m, markers.offset_m and the camera's calibration, and run `ballplate calibrate`"
)
NO_MARKERS = (
    "no markers in view; aim the camera at the plate, check light and focus, and turn "
    "mirroring off (`ballplate markers` prints the markers)"
)
#: Each holds the smaller ones of its kind.
_DICTIONARIES = (
    *("DICT_4X4_1000", "DICT_5X5_1000", "DICT_6X6_1000", "DICT_7X7_1000", "DICT_ARUCO_ORIGINAL"),
    *("DICT_APRILTAG_36h11", "DICT_APRILTAG_25h9", "DICT_APRILTAG_16h5"),
)
_CORNERS = ("(-,-)", "(+,-)", "(-,+)", "(+,+)")
#: The level of 255 below which white is too dark, and above which black is washed out.
DARK, GLARE = 40, 200
#: An explanation must leave less than this fraction of the misfit that the others leave.
_BETTER = 0.6
_FITS_PX = 0.5


def why_unseen(image: Image, ids: Sequence[int]) -> str:
    """What hides markers that are there, when only ``ids`` were found; empty if nothing does."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    darkest, lightest = np.percentile(grey[::4, ::4], (0.2, 99))
    if 0 < lightest < DARK:
        return "the picture is too dark; add light, or lengthen the exposure"
    if darkest > GLARE:
        return "the picture is overexposed; shorten the exposure, or dim the light"
    if len(aruco.detect(cv2.flip(grey, 1))[0]) > max(len(ids), 2):
        return "the picture is mirrored; turn the camera's mirroring off"
    found = {name: sorted(set(aruco.ids_in(grey, name))) for name in _DICTIONARIES}
    name, others = max(found.items(), key=lambda each: len(each[1]))
    if len(others) < 3 or (name == _DICTIONARIES[0] and len(others) <= len(ids)):
        return ""
    seen = f"have the ids {', '.join(map(str, others[:8]))}"
    seen = (
        seen
        if name == _DICTIONARIES[0]
        else f"are of another dictionary, {name.removesuffix('_1000')}"
    )
    return (
        f"the markers in view {seen}; use ids 0 to 3 of DICT_4X4_50, as `ballplate markers` prints"
    )


def why_misfit(
    settings: MarkerSettings, camera: CameraModel, image: Image, ids: list[int], pixels: Array
) -> str:
    """Why markers with these corners ``(n, 4, 2)`` give no pose; empty if they fit."""
    pixels, corners = _sharpened(image, pixels), aruco.corners(settings)[ids]
    if problem := _misplaced(ids, pixels, camera):
        return problem

    def view(points: Array, lens: CameraModel = camera) -> PlateView:
        return view_from_points(lens, points.reshape(-1, 3), pixels.reshape(-1, 2))

    def misfit(points: Array, lens: CameraModel = camera) -> float:
        errors = view(points, lens).pixels(points) - pixels
        return float(np.nan_to_num(np.sqrt(np.mean(errors**2)), nan=1e9))

    if misfit(corners) < _FITS_PX:
        return ""
    centres, rays = corners.mean(axis=1, keepdims=True), camera.rays(pixels.reshape(-1, 2))
    sizes = {s: misfit(centres + s * (corners - centres)) for s in np.geomspace(0.5, 2, 71)}
    # Under the right lens, markers that were only glued elsewhere are still squares of one size.
    scale, moved = min(sizes, key=sizes.__getitem__), corners
    for _ in range(50):
        seen = view(moved).meet(rays).reshape(corners.shape)
        moved = corners - centres + seen.mean(axis=1, keepdims=True)
    other_lens, best = _best_lens(camera, lambda lens: misfit(corners, lens)), misfit(moved)
    if sizes[scale] < _BETTER * misfit(corners) and _BETTER * sizes[scale] < min(other_lens, best):
        return (
            f"the markers do not fit the plate's layout: at markers.offset_m they would be "
            f"{1000 * scale * settings.size_m:.0f} mm wide; check that, and markers.size_m"
        )
    if other_lens < best:
        return f"the markers would fit another lens than the calibration's; {CALIBRATE}"
    return LAYOUT


def _misplaced(ids: list[int], pixels: Array, camera: CameraModel) -> str:
    """Each marker is upright, so its own axes tell on which side of it the others lie."""
    points = camera.rays(pixels.reshape(-1, 2))[:, :2].reshape(-1, 4, 2) @ (1, -1j)
    rightwards = (points[:, 1] - points[:, 0]) + (points[:, 2] - points[:, 3])
    turns = np.round(np.angle(rightwards[:, None] / rightwards) / (np.pi / 2)) % 4
    usual = (turns == 0).sum(axis=0).argmax()
    if turns[:, usual].any():
        turned = ", ".join(
            str(m) for m, turn in sorted(zip(ids, turns[:, usual], strict=True)) if turn
        )
        return f"marker {turned} is turned; glue all of them upright, as `ballplate markers` shows"
    centres = (points.mean(axis=1) - points.mean()) / rightwards.mean()
    quadrants = aruco.QUADRANTS @ (1, 1j)
    places = max(
        permutations(aruco.IDS, len(ids)),
        key=lambda order: np.vdot(quadrants[list(order)], centres).real,
    )
    if wrong := [
        f"{m} is at {_CORNERS[p]}" for m, p in sorted(zip(ids, places, strict=True)) if m != p
    ]:
        return (
            f"the markers' ids are in another order: {', '.join(wrong)}; glue 0 at (-,-), 1 at "
            "(+,-), 2 at (-,+) and 3 at (+,+), as `ballplate markers` shows"
        )
    return ""


def _best_lens(camera: CameraModel, misfit: Callable[[CameraModel], float]) -> float:
    """The least misfit of any focal length, aspect and radial distortion, on ever finer grids."""

    def of(point: Array) -> float:
        zoom, aspect = np.exp(point[:2])
        matrix = camera.K * [[zoom * aspect, 1, 1], [1, zoom, 1], [1, 1, 1]]
        return misfit(CameraModel(camera.width, camera.height, matrix, np.pad(point[2:], (0, 4))))

    best, grid = np.zeros(3), np.array(list(product((-1, -0.5, 0, 0.5, 1), repeat=3)))
    for reach in (1, 0.5, 0.25, 0.12):
        best = min(best + reach * grid * (0.8, 0.3, 0.4), key=of)
    return of(best)


def _sharpened(image: Image, pixels: Array) -> Array:
    reach = max(2, round(np.linalg.norm(pixels[:, 0] - pixels[:, 1], axis=1).min() / 9))
    corners = pixels.reshape(-1, 1, 2).astype(np.float32)
    ending = (cv2.TERM_CRITERIA_COUNT, 10, 0)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return (
        cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), ending)
        .reshape(pixels.shape)
        .astype(float)
    )
