"""Settings of the markers and the tracker."""

from pydantic import model_validator

from ballplate_control.base_rig import BaseRig
from ballplate_control.settings import Settings, setting


class MarkerSettings(Settings):
    """Four ArUco markers, upright in the plate frame: id 0 at (-,-), 1 (+,-), 2 (-,+), 3 (+,+)."""

    size_m: float = setting(0.04, "m", "Side of a marker's black square.", ge=0.005, le=0.5)
    offset_m: float = setting(0.2, "m", "Distance of their centres along x and y.", gt=0, le=1)

    @model_validator(mode="after")
    def _check_apart(self) -> "MarkerSettings":
        if self.offset_m < self.size_m:
            raise ValueError("the markers are too close together: offset_m must be at least size_m")
        return self


class TrackerSettings(Settings):
    """How the ball is found in an image. `ballplate calibrate` measures its colour."""

    hue_deg: float = setting(26.0, "°", "The ball's hue: 0 red, 120 green, 240 blue.", ge=0, le=360)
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
    search_every: int = setting(
        30, "frames", "How often the whole image is searched for markers while tracking.", ge=1
    )


class VisionRig(BaseRig):
    """The sections that the tracker reads."""

    markers: MarkerSettings = MarkerSettings()
    tracker: TrackerSettings = TrackerSettings()
