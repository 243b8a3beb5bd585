"""Finding a reference by the name that a user typed."""

from ballplate_control.errors import unknown
from ballplate_control.geometry import PlateSettings
from ballplate_control.paths import user_path
from ballplate_control.references.shapes import SHAPES, Shape
from ballplate_control.references.waypoints import EDGE_MARGIN_M, polyline, read_waypoints


def find_shape(name: str, plate: PlateSettings) -> Shape:
    """A built-in reference, scaled to the plate, or the path in a ``.csv`` file."""
    if name in SHAPES:
        return SHAPES[name].fitted(plate)
    if not name.lower().endswith(".csv"):
        raise unknown("reference", name, [*SHAPES, "FILE.csv"])
    return polyline(*read_waypoints(user_path(name), plate.size_m / 2 - EDGE_MARGIN_M))
