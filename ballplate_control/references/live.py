"""The reference on a running rig: it can change at any time, and blends into the new path."""

from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError
from ballplate_control.geometry import PlateSettings
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import SHAPES, Shape
from ballplate_control.references.waypoints import EDGE_MARGIN_M
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import PREVIEW_S, Preview


class ReferenceSettings(Settings):
    """The path on the rig. A benchmark draws its own."""

    shape: str = setting("hold", "", "`hold`, `circle`, `square`, `figure8`, or a `.csv` file.")
    size_m: float = setting(0.08, "m", "Radius, or half the square's side.", ge=0, le=1)
    period_s: float = setting(10.0, "s", "Time for one lap.", ge=2, le=3600)
    target: tuple[float, float] = setting((0.0, 0.0), "m", "The point of `hold`.")
    blend_s: float = setting(2.0, "s", "Time to blend into a new path.", ge=0.5, le=60)
    margin_m: float = setting(
        0.04, "m", "Paths stay this far inside the plate's edge.", ge=EDGE_MARGIN_M, le=1
    )


@dataclass(frozen=True)
class _Path:
    shape: Shape
    parameters: Array
    start_s: float
    blend_s: float

    def at(self, times: Array) -> Array:
        return self.shape.at(self.parameters[None], np.maximum(times - self.start_s, 0.0))


class LiveReference:
    """One lane. A blend is a weighted mean of paths inside the margin, so it stays inside too."""

    def __init__(self, plate: PlateSettings) -> None:
        self._plate, self._now_s = plate, 0.0
        self._paths: list[_Path] = []
        self._reach_m = 0.0

    def change(self, settings: ReferenceSettings) -> None:
        """Blend into a new path, or refuse it if it leaves the margin."""
        shape = find_shape(settings.shape, self._plate)
        if settings.shape == "hold":
            key, parameters = "target", np.array(settings.target)
        elif settings.shape in SHAPES:
            key, parameters = "size_m", np.array([settings.size_m, settings.period_s])
        else:
            key, parameters = settings.shape, shape.draw(0)
        extent = np.abs(parameters).max() if settings.shape == "hold" else parameters[0]
        reach = self._plate.size_m / 2 - settings.margin_m
        if extent > reach + 1e-9:
            raise UserError(f"{key} reaches {extent:g} m; the plate's margin allows {reach:.4g} m")
        self._paths.append(_Path(shape, parameters, self._now_s, settings.blend_s))
        self._reach_m = reach
        # Changes between two ticks replace one another, so the list stays short.
        if len(self._paths) > 2 and self._paths[-2].start_s == self._now_s:
            del self._paths[-2]

    def restart(self, ball: Array) -> None:
        """Start the clock at zero, and lead from the ball, if it is seen, to the path."""
        start = np.nan_to_num(ball).clip(-self._reach_m, self._reach_m)
        last, self._now_s = self._paths[-1], 0.0
        self._paths = [
            _Path(SHAPES["hold"], start, 0.0, last.blend_s),
            _Path(last.shape, last.parameters, 0.0, last.blend_s),
        ]

    def preview(self, time_s: float) -> Preview:
        """The reference from ``time_s`` after the restart on."""
        self._now_s = time_s
        while len(self._paths) > 1 and time_s >= self._paths[1].start_s + self._paths[1].blend_s:
            del self._paths[0]
        times = time_s + PREVIEW_S[None]
        motion = self._paths[0].at(times)
        for path in self._paths[1:]:
            motion = motion + _blended(path.at(times) - motion, times - path.start_s, path.blend_s)
        return Preview(*motion)


def _blended(gap: Array, elapsed_s: Array, blend_s: float) -> Array:
    """w x gap and its derivatives, for the minimum-jerk weight w = 10 s³ - 15 s⁴ + 6 s⁵."""
    s = (elapsed_s / blend_s).clip(0, 1)[..., None]
    w = s**3 * (10 - 15 * s + 6 * s**2)
    dw = 30 * (s * (1 - s)) ** 2 / blend_s
    ddw = 60 * s * (1 - s) * (1 - 2 * s) / blend_s**2
    return np.array(
        [w * gap[0], w * gap[1] + dw * gap[0], w * gap[2] + 2 * dw * gap[1] + ddw * gap[0]]
    )
