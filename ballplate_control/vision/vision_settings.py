"""Settings of the markers and the tracker."""

import colorsys
import math
import re
from typing import Literal

from pydantic import model_validator

from ballplate_control.base_rig import BaseRig
from ballplate_control.errors import UserError
from ballplate_control.settings import Settings, setting

#: How far a marker may be from upright (°), and from its place (m).
MAX_TURN_DEG, MAX_SHIFT_M = 20.0, 0.1
#: The default ball: its hue, and the colour that it is drawn in.
_HUE_DEG, _ORANGE = 26.0, (1.0, 0.45, 0.05)
#: The settings of the tracker that describe the ball's colour.
COLOUR_KEYS = ("hue_deg", "hue_tolerance_deg", "min_saturation", "min_value")
_Pair = tuple[float, float]


class MarkerSettings(Settings):
    """Four ArUco markers, upright in the plate frame: id 0 at (-,-), 1 (+,-), 2 (-,+), 3 (+,+)."""

    size_m: float = setting(0.04, "m", "Side of a marker's black square.", ge=0.005, le=0.5)
    offset_m: float = setting(0.2, "m", "Distance of their centres along x and y.", gt=0, le=1)
    shifts_m: tuple[_Pair, _Pair, _Pair, _Pair] = setting(
        ((0.0, 0.0),) * 4, "m", "How far from there each was glued; `calibrate` measures it."
    )
    turns_deg: tuple[float, float, float, float] = setting(
        (0.0,) * 4, "°", "The same for each one's turn, anticlockwise."
    )

    @model_validator(mode="after")
    def _check_apart(self) -> "MarkerSettings":
        if self.offset_m < self.size_m:
            raise ValueError("the markers are too close together: offset_m must be at least size_m")
        if max(abs(each) for shift in self.shifts_m for each in shift) > MAX_SHIFT_M:
            raise ValueError(f"shifts_m are in metres, and at most {MAX_SHIFT_M:g}")
        if max(map(abs, self.turns_deg)) > MAX_TURN_DEG:
            raise ValueError(f"turns_deg are at most {MAX_TURN_DEG:g}")
        return self


class TrackerSettings(Settings):
    """How the ball is found in an image. `ballplate calibrate` measures its colour."""

    hue_deg: float = setting(
        _HUE_DEG, "°", "The ball's hue: 0 red, 120 green, 240 blue.", ge=0, le=360
    )
    hue_tolerance_deg: float = setting(20.0, "°", "Largest difference from that hue.", ge=2, le=90)
    min_saturation: float = setting(0.6, "", "Lowest saturation of the ball.", gt=0, lt=1)
    min_value: float = setting(0.12, "", "Lowest brightness of the ball.", ge=0, lt=1)
    size_tolerance: float = setting(
        0.15, "", "Largest relative error of the ball's apparent radius.", gt=0, le=0.3
    )
    min_outline: float = setting(
        0.65, "", "Fraction of the ball's outline that must be visible and round.", ge=0.4, le=1
    )
    edge_margin_m: float = setting(
        0.02, "m", "How far beyond the plate's edge the ball's centre may be.", ge=0, le=0.1
    )
    min_plate_area: float = setting(
        0.03, "", "Smallest fraction of the image that the plate may fill.", ge=0, lt=1
    )
    max_marker_error_m: float = setting(
        0.002, "m", "Largest mean distance of the markers' edges from their places.", gt=0, le=0.02
    )
    rectified: Literal["by_topic", "always", "never"] = setting(
        "by_topic",
        "",
        "Frames are undistorted already: `always`, `never`, or if their topic has `rect`.",
    )
    search_every: int = setting(
        30, "frames", "How often the whole image is searched for markers while tracking.", ge=1
    )

    def is_rectified(self, topic: str) -> bool:
        """Whether the frames on this topic are undistorted already."""
        named = re.search(r"(^|[/_])(rect|rectified|undistorted)($|[/_])", topic)
        return bool(named) if self.rectified == "by_topic" else self.rectified == "always"

    @property
    def rgb(self) -> tuple[float, float, float]:
        """The colour in which the ball is drawn."""
        hue, saturation, value = colorsys.rgb_to_hsv(*_ORANGE)
        return colorsys.hsv_to_rgb((hue + (self.hue_deg - _HUE_DEG) / 360) % 1, saturation, value)


class VisionRig(BaseRig):
    """The sections that the tracker reads."""

    markers: MarkerSettings = MarkerSettings()
    tracker: TrackerSettings = TrackerSettings()

    def require_markers_on_plate(self) -> None:
        """For all that draws or looks for markers. A rig with a tracker of its own needs none."""
        most = (self.plate.size_m - self.markers.size_m) / 2
        if self.markers.offset_m > most + 1e-9:
            with_border = most - self.markers.size_m / 6
            raise UserError(
                f"the markers lie off a plate of {self.plate.size_m:g} m; "
                f"set markers.offset_m to {math.floor(1000 * with_border) / 1000:g} or less"
            )
