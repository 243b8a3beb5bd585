"""The ball's colour."""

import colorsys

import cv2
import numpy as np

from ballplate_control.vision.images import Image
from ballplate_control.vision.vision_settings import TrackerSettings


class BallColour:
    """Tells the ball's pixels from others."""

    def __init__(self, settings: TrackerSettings) -> None:
        # OpenCV's 8-bit hue counts in steps of 2°.
        distance = np.abs(hue_difference(2.0 * np.arange(256), settings.hue_deg))
        self._hues = np.where(distance <= settings.hue_tolerance_deg, 255, 0).astype(np.uint8)
        self._lowest = (0, round(255 * settings.min_saturation), round(255 * settings.min_value))
        pure = np.array(colorsys.hsv_to_rgb(settings.hue_deg / 360, 1, 1)[::-1], np.float32)
        self._axis = (pure - pure.mean()) / np.linalg.norm(pure - pure.mean())

    def mask(self, image: Image) -> Image:
        """255 where a pixel has the ball's colour, else 0."""
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        vivid = cv2.inRange(hsv, self._lowest, (255, 255, 255))
        return vivid & cv2.LUT(cv2.extractChannel(hsv, 0), self._hues)

    def amount(self, colours: Image) -> np.ndarray:
        """How much of the ball's hue each colour holds. White, grey and black all hold none."""
        return cv2.transform(colours.astype(np.float32), self._axis[None])


def tint(image: Image) -> Image:
    """How colourful each pixel is, in any hue: its largest channel less its smallest."""
    blue, green, red = cv2.split(image)
    return cv2.subtract(cv2.max(cv2.max(blue, green), red), cv2.min(cv2.min(blue, green), red))


def hue_difference(hue_deg: np.ndarray, other_deg: float) -> np.ndarray:
    """The shorter way round the colour circle, from -180° to 180°."""
    return (hue_deg - other_deg + 180) % 360 - 180
