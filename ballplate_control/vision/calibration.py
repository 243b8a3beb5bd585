"""Measuring the ball's colour in one frame."""

import cv2
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.vision.ball import PlateMap
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.colour import hue_difference
from ballplate_control.vision.images import MONO, Image, is_mono, sample
from ballplate_control.vision.locator import PlateLocator
from ballplate_control.vision.pose import PlateView
from ballplate_control.vision.tracker import Tracker
from ballplate_control.vision.vision_settings import VisionRig

#: Room left for a change of light: in hue (°), and as fractions of saturation and brightness.
_HUE_ROOM, _SATURATION_FRACTION, _VALUE_FRACTION = 18.0, 0.65, 0.2


def measure_colour(
    rig: VisionRig, camera: CameraModel, image: Image, pixel: Array | None = None
) -> tuple[dict[str, float], Array]:
    """``tracker`` settings for the ball, and where they find it (m).

    It is the most colourful one on the plate, or the one at a ``pixel``.
    """
    if is_mono(image):
        raise UserError(MONO)
    plate, balanced = PlateLocator(rig, camera).locate(image)
    view = plate.view
    near = None if pixel is None else view.meet(camera.rays(pixel[None]), rig.ball.radius_m)[0]
    across = np.linspace(-0.5, 0.5, 15) * rig.ball.radius_m
    patch = _most_colourful(rig, balanced, view, near) + [
        [(x, y, 0) for x in across] for y in across
    ]
    settings = _limits(sample(balanced, view.pixels(patch)))
    detection = Tracker(rig.changed({"tracker": settings}), camera).find(image)
    if detection.problem:
        raise UserError(
            f"the colour measured on the plate does not give a ball: {detection.problem}"
        )
    return settings, detection.position


def _most_colourful(rig: VisionRig, image: Image, view: PlateView, near: Array | None) -> Array:
    plate = PlateMap(rig)
    if (spot := plate.most_colourful(plate.draw(image, view), near)) is None:
        raise UserError(
            f"nothing {'on the plate' if near is None else 'there'} has a clear colour; put the "
            "ball on it alone, and use a coloured ball, not a white, grey or black one"
        )
    return spot


def _limits(colours: Image) -> dict[str, float]:
    hsv = cv2.cvtColor(colours.astype(np.float32) / 255, cv2.COLOR_BGR2HSV)
    hues, saturations, values = hsv.reshape(-1, 3).T.astype(float)
    # The mean of angles, in which a highlight, having no hue, has no weight
    hue = np.degrees(np.angle(saturations @ np.exp(1j * np.radians(hues)))) % 360
    spread = np.percentile(np.abs(hue_difference(hues, hue)), 75)
    return {
        "hue_deg": round(float(hue), 1),
        "hue_tolerance_deg": round(float(min(_HUE_ROOM + spread, 45)), 1),
        "min_saturation": round(float(max(_SATURATION_FRACTION * np.median(saturations), 0.1)), 2),
        "min_value": round(float(_VALUE_FRACTION * np.median(values)), 2),
    }
