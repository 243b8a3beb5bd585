"""Drawing what the tracker saw on top of the frame."""

import textwrap

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision import aruco
from ballplate_control.vision.ball import facing_axes
from ballplate_control.vision.images import Image
from ballplate_control.vision.pose import PlateView
from ballplate_control.vision.tracker import Detection
from ballplate_control.vision.vision_settings import VisionRig

_GREEN, _RED, _BLUE, _MAGENTA = (60, 200, 0), (50, 50, 240), (240, 150, 0), (220, 0, 220)
_ANGLES = np.linspace(0, 2 * np.pi, 48)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
#: Fractional bits of the pixels that OpenCV draws at.
_SHIFT = 4


def draw_overlay(
    image: Image, detection: Detection, rig: VisionRig, target: Array | None = None
) -> Image:
    """A copy with the plate, its axes, the markers, the ball and a plate-frame ``target`` on it."""
    canvas, view, radius = image.copy(), detection.view, rig.ball.radius_m
    if view:
        _draw_plate(canvas, view, detection.markers, rig)
        if target is not None and np.isfinite(target).all():
            _draw_sphere(canvas, view, np.append(target, radius), radius / 4, _MAGENTA)
        if not detection.problem:
            _draw_sphere(canvas, view, np.append(detection.position, radius), radius, _GREEN)
    x_mm, y_mm = 1000 * detection.position
    _caption(canvas, detection.problem or f"x {x_mm:+.1f} mm   y {y_mm:+.1f} mm")
    return canvas


def _draw_plate(canvas: Image, view: PlateView, read: tuple[int, ...], rig: VisionRig) -> None:
    _draw_square(canvas, view, aruco.SQUARE * rig.plate.size_m / 2, _BLUE)
    for marker, corners in enumerate(aruco.corners(rig.markers)):
        _draw_square(canvas, view, corners, _GREEN if marker in read else _RED)
    for name, axis, colour in zip("xy", np.eye(3)[:2], (_RED, _GREEN), strict=True):
        pixels = view.pixels(np.outer([0, 0.15, 0.19], axis) * rig.plate.size_m)
        _draw_line(canvas, pixels[:2], colour)
        _write(canvas, name, pixels[2], colour)


def _draw_square(canvas: Image, view: PlateView, corners: Array, colour: tuple[int, ...]) -> None:
    # In short pieces, since the lens bends a straight side.
    sides = np.linspace(corners, np.roll(corners, -1, axis=0), 12, axis=1)
    _draw_line(canvas, view.pixels(sides.reshape(-1, 3)), colour)


def _draw_sphere(
    canvas: Image, view: PlateView, centre: Array, radius: float, colour: tuple[int, ...]
) -> None:
    centre = view.in_camera(centre)
    _draw_line(canvas, view.camera.project(centre + radius * _CIRCLE @ facing_axes(centre)), colour)


def _draw_line(canvas: Image, pixels: Array, colour: tuple[int, ...]) -> None:
    points = np.rint(pixels * 2**_SHIFT).astype(np.int32)
    cv2.polylines(canvas, [points], False, colour, max(1, len(canvas) // 270), cv2.LINE_AA, _SHIFT)


def _caption(canvas: Image, text: str) -> None:
    height, width = canvas.shape[:2]
    lines, pitch = textwrap.wrap(text, max(20, 52 * width // height)), height // 24
    canvas[: pitch * len(lines) + pitch // 3] //= 3
    for index, line in enumerate(lines):
        _write(canvas, line, np.array([pitch / 2, pitch * (index + 0.9)]), (255, 255, 255))


def _write(canvas: Image, text: str, pixel: Array, colour: tuple[int, ...]) -> None:
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, len(canvas) / 1000
    cv2.putText(canvas, text, pixel.astype(int).tolist(), font, scale, colour, 1, cv2.LINE_AA)
