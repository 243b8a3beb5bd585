"""The numbers in messages that anyone may have published, whether they come live or from a bag."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import Malformed
from ballplate_control.references.resampling import resampled
from ballplate_control.tick import PREVIEW_S, Preview

BALL, TILT = ("x", "y"), ("tilt_x", "tilt_y")
#: No position, speed, acceleration or tilt is larger, in SI units.
LARGEST = 1000.0


def picker(
    names: Sequence[str], axes: tuple[str, str], may_be_nan: bool
) -> Callable[[str, Sequence[float]], list[float]]:
    """A function from a field's name and values to the axes' two. Both raise ``Malformed``."""
    if any(names.count(axis) != 1 for axis in axes):
        raise Malformed(f"it must name {' and '.join(axes)}, once each")
    order = [names.index(axis) for axis in axes]

    def pick(field: str, values: Sequence[float]) -> list[float]:
        if len(values) != len(names):
            raise Malformed(f"it has {len(names)} names, but {len(values)} values of {field}")
        picked = [values[index] for index in order]
        if not all(abs(each) < LARGEST or (may_be_nan and each != each) for each in picked):
            raise Malformed(f"its {field} is {picked[0]:g}, {picked[1]:g}; use metres and radians")
        return picked

    return pick


def seconds(duration: Any) -> float:
    """A ``Duration`` as a number."""
    return float(duration.sec + 1e-9 * duration.nanosec)


def resampled_reference(message: Any, side_m: float) -> Preview | None:
    """A ``reference`` at a preview's times; None if it has them. Raises ``Malformed``."""
    points, pick = message.points, picker(message.joint_names, BALL, may_be_nan=False)
    times = np.array([seconds(each.time_from_start) for each in points])
    if not len(times) or (np.diff(times) <= 0).any():
        raise Malformed("it must have points, at increasing times")

    def field(name: str) -> Array:
        return np.array([pick(name, getattr(each, name)) for each in points])

    position = field("positions")
    velocity, acceleration = (
        field(name) if any(len(getattr(each, name)) for each in points) else None
        for name in ("velocities", "accelerations")
    )
    if np.abs(position).max() > side_m / 2:
        raise Malformed("it leaves the plate; give metres from the plate's centre")
    usual = len(times) == len(PREVIEW_S) and np.abs(times - PREVIEW_S).max() < 1e-6
    complete = not (velocity is None or acceleration is None)
    if usual and complete and message.joint_names == list(BALL):
        return None
    preview = resampled(times, position, velocity, acceleration)
    preview.position.clip(-side_m / 2, side_m / 2, out=preview.position)
    return preview
