"""Settings of the markers, the camera and the tracker."""

from ballplate_control.settings import Settings, setting


class MarkerSettings(Settings):
    """Four ArUco markers, upright in the plate frame: id 0 at (-,-), 1 (+,-), 2 (-,+), 3 (+,+)."""

    size_m: float = setting(0.04, "m", "Side of a marker's black square.", ge=0.005, le=0.5)
    offset_m: float = setting(0.2, "m", "Distance of their centres along x and y.", gt=0, le=1)


class CameraSettings(Settings):
    """The overhead camera."""

    height_m: float = setting(0.8, "m", "Height above the plate's centre.", ge=0.2, le=5)


class TrackerSettings(Settings):
    """How the ball is found in an image."""
