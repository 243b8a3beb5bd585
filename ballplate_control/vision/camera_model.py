"""The camera's lens, from ``camera_info``. Its frame has x right, y down and z ahead."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.geometry import CameraSettings
from ballplate_control.settings import read_yaml

#: How many distortion coefficients each lens model has.
COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
CALIBRATE = "calibrate the camera with `ros2 run camera_calibration cameracalibrator`"


@dataclass(frozen=True, eq=False)
class CameraModel:
    """Intrinsics as ROS gives them. Pixel (0, 0) is the centre of the top left pixel."""

    width: int
    height: int
    K: Array
    distortion: Array
    model: str = "plumb_bob"

    @classmethod
    def from_message(cls, message: Any) -> "CameraModel":
        """From a ``sensor_msgs/CameraInfo``."""
        size = message.width, message.height
        return _checked("camera_info", size, message.k, message.d, message.distortion_model)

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
        k1, k2, p1, p2, k3, *rational = self.distortion.tolist()
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        if rational:
            radial /= 1 + r2 * (rational[0] + r2 * (rational[1] + r2 * rational[2]))
        # The tangential part is 2 p |z|² + conj(p) z², with p = p2 + i p1
        return z * (radial + complex(p2, -p1) * z) + 2 * complex(p2, p1) * r2


def nominal_camera(settings: CameraSettings) -> CameraModel:
    """The pinhole that the rig file describes, and that the simulator renders."""
    width, height = settings.width_px, settings.height_px
    focal = height / 2 / math.tan(math.radians(settings.fov_deg) / 2)
    matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    return CameraModel(width, height, matrix, np.zeros(5))


def load_camera_info(path: Path) -> CameraModel:
    """From the YAML file that ROS's camera calibrator writes."""
    content = read_yaml(path)
    for key in ("image_width", "image_height", "camera_matrix", "distortion_coefficients"):
        if content.get(key) is None:
            raise UserError(
                f"{path}: {key} is missing; give the whole file that the calibrator wrote"
            )
    matrix, distortion = (
        content[key].get("data") if isinstance(content[key], dict) else content[key]
        for key in ("camera_matrix", "distortion_coefficients")
    )
    size = content["image_width"], content["image_height"]
    return _checked(str(path), size, matrix, distortion, content.get("distortion_model"))


def _checked(source: str, size: Any, matrix: Any, distortion: Any, model: Any) -> CameraModel:
    model = str(model or "plumb_bob")
    k = _numbers(source, "the camera matrix", matrix, 9).reshape(3, 3)
    if k[0, 0] <= 0 or k[1, 1] <= 0:
        raise UserError(f"{source}: the camera is not calibrated; {CALIBRATE}")
    if k[2].tolist() != [0, 0, 1]:
        raise UserError(f"{source}: the camera matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1]")
    if model not in COEFFICIENTS:
        raise UserError(f"{source}: unknown lens model {model!r}; valid: {', '.join(COEFFICIENTS)}")
    width, height = _numbers(source, "the image's width and height", size, 2)
    if min(width, height) < 1 or width % 1 or height % 1:
        raise UserError(f"{source}: {width:g} x {height:g} is no image size; {CALIBRATE}")
    # Drivers of rectified images publish no coefficients at all.
    if hasattr(distortion, "__len__") and not len(distortion):
        distortion = np.zeros(COEFFICIENTS[model])
    d = _numbers(source, f"the distortion of {model}", distortion, COEFFICIENTS[model])
    return CameraModel(int(width), int(height), k, d, model)


def _numbers(source: str, name: str, values: Any, count: int) -> Array:
    problem = UserError(
        f"{source}: {name} must be {count} finite numbers; correct it, or {CALIBRATE}"
    )
    try:
        numbers = np.array(values, dtype=float).reshape(count)
    except (TypeError, ValueError):
        raise problem from None
    if not np.isfinite(numbers).all():
        raise problem
    return numbers
