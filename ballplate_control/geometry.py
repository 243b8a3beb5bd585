"""The plate, the ball and the camera, and how a tilt turns the plate."""

import numpy as np

from ballplate_control.arrays import Array, dot
from ballplate_control.settings import Settings, setting

GRAVITY = 9.81


class PlateSettings(Settings):
    """The square plate. Its frame has its origin at the centre of the top face, with z up."""

    size_m: float = setting(0.457, "m", "Side length.", ge=0.1, le=2)
    thickness_m: float = setting(0.00635, "m", "Thickness.", ge=0.001, le=0.1)
    mass_kg: float = setting(0.68, "kg", "Mass.", gt=0, le=20)
    offset_m: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.142), "m", "Centre of the top face, in `tool0`."
    )
    yaw_deg: float = setting(
        0.0, "°", "Turn from `tool0`'s x axis to the plate's, about z.", ge=-360, le=360
    )


class BallSettings(Settings):
    """The ball."""

    radius_m: float = setting(0.02, "m", "Radius.", ge=0.003, le=0.1)


class CameraSettings(Settings):
    """The overhead camera. A real camera's lens comes from its `camera_info`."""

    height_m: float = setting(0.8, "m", "Height above the plate's centre.", ge=0.2, le=5)
    width_px: int = setting(960, "px", "Width of the simulated image.", ge=64, le=4096)
    height_px: int = setting(540, "px", "Height of the simulated image.", ge=64, le=4096)
    fov_deg: float = setting(42.0, "°", "Simulated vertical field of view.", ge=5, le=120)
    offset_m: tuple[float, float] = setting(
        (0.0, 0.0), "m", "The simulated camera's x and y above the level plate."
    )
    yaw_deg: float = setting(
        0.0, "°", "Turn of the simulated camera about the plate's z axis.", ge=-360, le=360
    )
    latency_s: float = setting(
        0.0, "s", "First guess of the time from exposure to arrival; 0 if unknown.", ge=0, le=1
    )


def rotation_from_tilt(tilt: Array) -> Array:
    """The plate's axes ``(..., 3, 3)`` in the level frame: rotation vector (-tilt_y, tilt_x, 0)."""
    angle = np.sqrt(dot(tilt, tilt))[..., None]
    turn = np.zeros((*tilt.shape[:-1], 3, 3))
    turn[..., :2, 2], turn[..., 2, :2] = tilt, -tilt
    # Rodrigues: R = I + sin(a)/a K + (1 - cos a)/a² K²
    first, second = np.sinc(angle / np.pi), 0.5 * np.sinc(angle / (2 * np.pi)) ** 2
    return np.eye(3) + first * turn + second * (turn @ turn)


def tilt_from_rotation(rotation: Array) -> Array:
    """The tilt ``(..., 2)``, in radians, that gives the plate this normal."""
    lean = rotation[..., :2, 2]
    sine = np.sqrt(dot(lean, lean)) + 1e-300
    return lean * (np.arctan2(sine, rotation[..., 2:, 2]) / sine)
