"""The camera's lens, from ``camera_info``. Its frame has x right, y down and z ahead."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.geometry import CameraSettings
from ballplate_control.vision.camera_info import CameraInfo, read_info

#: The names that drivers and calibrators give to OpenCV's usual lens model, and to its fisheye.
USUAL = ("plumb_bob", "rational_polynomial", "radtan", "radial_tangential", "brown_conrady", "none")
FISHEYE = ("equidistant", "equi", "fisheye", "kannala_brandt4", "kannala_brandt")
#: The usual model has radial and tangential terms; then rational ones, a thin prism, and a tilt.
LENGTHS = (5, 8, 12, 14)
#: Without a size, a calibration suits frames whose centre is within this fraction of its axis.
CENTRED = 0.1
CALIBRATE = "calibrate the camera with `ros2 run camera_calibration cameracalibrator`"


@dataclass(frozen=True, eq=False)
class CameraModel:
    """Intrinsics as ROS gives them. Pixel (0, 0) is the centre of the top left pixel."""

    width: int
    height: int
    K: Array
    distortion: Array
    model: str = "plumb_bob"

    def project(self, points: Array) -> Array:
        """The pixels ``(..., 2)`` of points ``(..., 3)`` in the camera's frame.

        OpenCV's own projection always computes a Jacobian too, which a frame has no time for.
        """
        ideal = (points[..., 0] + 1j * points[..., 1]) / points[..., 2]
        bent = self._distort(ideal) if self.distortion.any() else ideal
        return bent[..., None].view(np.float64) * self.K.diagonal()[:2] + self.K[:2, 2]

    def rays(self, pixels: Array) -> Array:
        """The directions ``(n, 3)``, with z = 1, in which pixels ``(n, 2)`` look."""
        lens = cv2.fisheye if self.model == "equidistant" else cv2
        ideal = lens.undistortPoints(pixels.reshape(-1, 1, 2), self.K, self.distortion)
        return np.column_stack([ideal.reshape(-1, 2), np.ones(len(pixels))])

    def check_size(self, image: np.ndarray) -> None:
        """Refuse an image that this calibration does not describe."""
        height, width = image.shape[:2]
        if (width, height) != (self.width, self.height):
            raise UserError(
                f"the image is {width} x {height}, but the calibration is for {self.width} x "
                f"{self.height}; set the camera to that size, or at this size {CALIBRATE}"
            )

    def _distort(self, z: np.ndarray) -> np.ndarray:
        """OpenCV's lens models, on image points written as z = x + iy."""
        r2 = z.real**2 + z.imag**2
        if self.model == "equidistant":
            k1, k2, k3, k4 = self.distortion.tolist()
            radius = np.sqrt(r2) + 1e-300
            angle = np.arctan(radius)
            a2 = angle**2
            return z * (angle / radius * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))))
        k1, k2, p1, p2, k3, *rest = self.distortion.tolist()
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        if rest:
            radial /= 1 + r2 * (rest[0] + r2 * (rest[1] + r2 * rest[2]))
        # The tangential part is 2 p |z|² + conj(p) z², with p = p2 + i p1
        z = z * (radial + complex(p2, -p1) * z) + 2 * complex(p2, p1) * r2
        if prism := rest[3:7]:
            z += r2 * (complex(prism[0], prism[2]) + r2 * complex(prism[1], prism[3]))
        if rest[7:]:
            # The sensor is turned about x, then y, and seen along the lens's axis.
            (cos_x, cos_y), (sin_x, sin_y) = np.cos(rest[7:]), np.sin(rest[7:])
            depth = sin_y * z.real - cos_y * sin_x * z.imag + cos_y * cos_x
            z = (cos_x * z.real + 1j * (cos_y * z.imag - sin_x * sin_y * z.real)) / depth
        return z


def nominal_camera(settings: CameraSettings) -> CameraModel:
    """The pinhole that the rig file describes, and that the simulator renders."""
    width, height = settings.width_px, settings.height_px
    focal = height / 2 / math.tan(math.radians(settings.fov_deg) / 2)
    matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    return CameraModel(width, height, matrix, np.zeros(5))


def load_camera_info(path: Path, rectified: bool = False) -> CameraModel:
    """From a calibration file of ROS, OpenCV or Kalibr, or a saved ``ros2 topic echo``."""
    return camera_from(read_info(path), rectified)


def camera_from(
    info: CameraInfo, rectified: bool = False, frame: tuple[int, int] | None = None
) -> CameraModel:
    """The lens of the frames as they come, binned and cropped. ``frame`` is their size."""
    source = info.source
    matrix = _numbers(source, "the camera matrix", info.matrix, 9).reshape(3, 3)
    if matrix[0, 0] <= 0 or matrix[1, 1] <= 0:
        raise UserError(f"{source}: the camera is not calibrated; {CALIBRATE}")
    if matrix[2].tolist() != [0, 0, 1]:
        raise UserError(f"{source}: the camera matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1]")
    model, distortion = ("plumb_bob", np.zeros(5)) if rectified else _distortion(info)
    if rectified and info.projection is not None:
        projection = _numbers(source, "the projection matrix", info.projection, 12).reshape(3, 4)
        matrix = projection[:, :3].copy() if projection.diagonal().min() > 0 else matrix
    size = _size(info, matrix, frame)
    binning = _numbers(source, "the binning", info.binning, 2).clip(1)
    corner, window = _numbers(source, "the roi", info.roi, 4).reshape(2, 2)
    reduced = (window if window.all() else size) // binning
    # Some drivers report their binning or window beside a calibration that already allows for it.
    if frame != tuple(size):
        matrix[:2, 2] = (matrix[:2, 2] - corner + 0.5) / binning - 0.5
        matrix[:2, :2] /= binning[:, None]
        size = reduced
    return CameraModel(int(size[0]), int(size[1]), matrix, distortion, model)


def _size(info: CameraInfo, matrix: Array, frame: tuple[int, int] | None) -> Array:
    if info.size is None and frame and np.abs(matrix[:2, 2] / frame - 0.5).max() < CENTRED:
        return np.array(frame)
    if info.size is None:
        raise UserError(
            f"{info.source}: image_width and image_height are missing; add the size of the "
            "pictures that it was made from"
        )
    width, height = size = _numbers(info.source, "the image's width and height", info.size, 2)
    if min(size) < 1 or (size % 1).any():
        raise UserError(f"{info.source}: {width:g} x {height:g} is no image size; {CALIBRATE}")
    return size


def _distortion(info: CameraInfo) -> tuple[str, Array]:
    """Drivers leave out zeros at the end, or add some. The model's name need not suit the count."""
    name = re.sub("[ -]", "_", info.model.lower()) or USUAL[0]
    if name not in (*USUAL, *FISHEYE):
        valid = "plumb_bob, rational_polynomial, equidistant"
        raise UserError(f"{info.source}: unknown lens model {info.model!r}; valid: {valid}")
    given = np.trim_zeros(_numbers(info.source, "the distortion", info.distortion, -1), "b")
    lengths = (4,) if name in FISHEYE else LENGTHS
    if len(given) > lengths[-1]:
        raise UserError(
            f"{info.source}: {name} has at most {lengths[-1]} coefficients, not {len(given)}"
        )
    length = next(each for each in lengths if each >= len(given))
    model = FISHEYE[0] if name in FISHEYE else USUAL[length > 5]
    return model, np.pad(given, (0, length - len(given)))


def _numbers(source: str, name: str, values: Any, count: int) -> Array:
    wanted = f"{count} finite numbers" if count > 0 else "finite numbers"
    problem = UserError(f"{source}: {name} must be {wanted}; correct it, or {CALIBRATE}")
    try:
        numbers = np.array(values, dtype=float).ravel()
    except (TypeError, ValueError, OverflowError):
        raise problem from None
    if count not in (-1, len(numbers)) or not (np.abs(numbers) < 1e9).all():
        raise problem
    return numbers
