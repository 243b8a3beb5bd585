"""Measuring where the markers were really glued, against the plate's own edges."""

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision import aruco
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.edges import Scan
from ballplate_control.vision.images import Image
from ballplate_control.vision.locator import NotSeen, detect_once
from ballplate_control.vision.pose import PlateView, view_from_points
from ballplate_control.vision.reading import MIN_CONTRAST
from ballplate_control.vision.vision_settings import MAX_TURN_DEG, VisionRig

#: How far the plate's edge is looked for in each pass, in sides of the plate.
_REACHES = (0.06, 0.01)
#: This fraction of a side's points must lie on one line, to this fraction of the reach.
_AGREE, _STRAIGHT = 0.6, 0.15
#: The markers' size, as measured against the plate's, may be off by this fraction.
_SIZE_TOLERANCE = 0.03
_SCAN, _POINTS = Scan(samples=61, blur=0.1), 25


def measure_markers(rig: VisionRig, camera: CameraModel, image: Image) -> dict[str, list[object]]:
    """``markers.shifts_m`` and ``turns_deg``. Raises ``NotSeen`` if this frame cannot tell."""
    ids, pixels = detect_once(image)
    if len(ids) < len(aruco.IDS):
        raise NotSeen("not all four markers are in view")
    settings, side, pixels = rig.markers, rig.plate.size_m, pixels[np.argsort(ids)]
    # This view is a few millimetres off, but it keeps straight lines straight.
    view = view_from_points(camera, aruco.corners(settings).reshape(-1, 3), pixels.reshape(-1, 2))
    outline = true_outline = side / 2 * aruco.SQUARE[:, :2]
    between_markers = max(settings.offset_m - 1.25 * settings.size_m, 0.1 * side) / side
    for reach in _REACHES:
        outline = _square(image, view, outline, between_markers, reach * side, dark=False)
    rough = view.meet(camera.rays(pixels.reshape(-1, 2))).reshape(4, 4, 3)[..., :2]
    cell = settings.size_m / aruco.CELLS
    corners = np.array([_square(image, view, each, 0.38, cell, dark=True) for each in rough])
    to_plate = cv2.getPerspectiveTransform(np.float32(outline), np.float32(true_outline))
    # As complex numbers, a marker's corners are its centre plus a multiple of the square's.
    points, square = (
        cv2.perspectiveTransform(corners, to_plate) @ (1, 1j),
        aruco.SQUARE @ (1, 1j, 0),
    )
    centres = points.mean(axis=1)
    scales = ((points - centres[:, None]) / square).mean(axis=1) / (settings.size_m / 2)
    if abs((scale := np.abs(scales).mean()) - 1) > _SIZE_TOLERANCE:
        raise NotSeen(
            f"on a plate of plate.size_m they are {1000 * scale * settings.size_m:.1f} mm wide; "
            "check that, and markers.size_m"
        )
    turns = np.degrees(np.angle(scales))
    if np.abs(turns).max() > MAX_TURN_DEG:
        raise NotSeen(f"marker {np.abs(turns).argmax()} is not upright; glue it as the sheet shows")
    shifts = np.column_stack([centres.real, centres.imag]) - settings.offset_m * aruco.QUADRANTS
    return {"shifts_m": (shifts.round(4) + 0).tolist(), "turns_deg": (turns.round(1) + 0).tolist()}


def _square(
    image: Image, view: PlateView, corners: Array, span: float, reach_m: float, dark: bool
) -> Array:
    """Better corners ``(4, 2)``, from the edges within ``span`` sides of each side's middle.

    A ``dark`` square is a marker. The plate may be lighter or darker than what lies behind it.
    """
    lines, size = [], (view.camera.width - 1, view.camera.height - 1)
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        along = end - start
        outwards = reach_m * np.array([-along[1], along[0]]) / np.linalg.norm(along)
        points = start + along * np.linspace(0.5 - span, 0.5 + span, _POINTS)[:, None]
        ends = view.pixels(
            np.pad(points[:, None] + [-outwards, outwards], ((0, 0), (0, 0), (0, 1)))
        )
        slopes = _SCAN.slopes(cv2.cvtColor(_SCAN.colours(image, ends), cv2.COLOR_BGR2GRAY))
        place, rise = _SCAN.peaks(slopes if dark else np.abs(slopes))
        usable = (rise > MIN_CONTRAST) & ((ends >= 0) & (ends <= size)).all(axis=(1, 2))
        line = _line(points + place[:, None] * outwards, usable, _STRAIGHT * reach_m)
        if line is None:
            raise NotSeen(
                "a marker is partly hidden; move the ball to the centre"
                if dark
                else "the plate's edges are not clear; show all four, against something darker, "
                "and check plate.size_m"
            )
        lines.append(line)
    crossings = np.cross(np.roll(lines, 1, axis=0), lines)
    return crossings[:, :2] / crossings[:, 2:]


def _line(points: Array, usable: np.ndarray, tolerance_m: float) -> Array | None:
    """The line a x + b y + c = 0 that most of the points are on, if there is one."""
    rows = np.column_stack([points, np.ones(len(points))])
    trials = np.cross(rows, np.roll(rows, len(rows) // 3, axis=0))
    distances = np.abs(trials @ rows.T) / np.linalg.norm(trials[:, :2], axis=1, keepdims=True)
    on_line = usable & (distances < tolerance_m)
    chosen = points[on_line[on_line.sum(axis=1).argmax()]]
    if len(chosen) < _AGREE * len(points):
        return None
    dx, dy, x, y = cv2.fitLine(chosen, cv2.DIST_L2, 0, 0, 0).ravel().tolist()
    return np.array([-dy, dx, dy * x - dx * y])
