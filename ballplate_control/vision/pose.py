"""Where the plate is, as the camera sees it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.vision.camera_model import CameraModel


@dataclass(frozen=True, eq=False)
class PlateView:
    """A camera, with the plate's axes and origin (m) in its frame."""

    camera: CameraModel
    rotation: Array
    origin: Array

    @property
    def eye(self) -> Array:
        """The camera's centre in the plate frame."""
        return -self.origin @ self.rotation

    def in_camera(self, points: Array) -> Array:
        """Points ``(..., 3)`` of the plate frame, in the camera's."""
        return points @ self.rotation.T + self.origin

    def pixels(self, points: Array) -> Array:
        """Where points ``(..., 3)`` of the plate frame are in the image."""
        return self.camera.project(self.in_camera(points))

    def meet(self, rays: Array, height: float = 0.0) -> Array:
        """The plate-frame points at which the camera's rays ``(..., 3)`` are at this height."""
        eye, directions = self.eye, rays @ self.rotation
        return eye + directions * ((height - eye[2]) / directions[..., 2:])

    def moved(self, turn: Array, shift: Array) -> "PlateView":
        """The plate after a rotation vector and a shift, both in its own frame."""
        rotation = self.rotation @ cv2.Rodrigues(turn)[0]
        return PlateView(self.camera, rotation, self.in_camera(shift))


def view_from_points(camera: CameraModel, points: Array, pixels: Array) -> PlateView:
    """The pose that best puts plate-frame points ``(n, 3)`` at their pixels ``(n, 2)``."""
    ideal = camera.rays(pixels)[:, :2].copy()
    _, turn, origin = cv2.solvePnP(points, ideal, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
    return PlateView(camera, cv2.Rodrigues(turn)[0], origin.ravel())
