"""The reference on a running rig: it can change at any time, and blends into the new path."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.base_rig import BaseRig
from ballplate_control.errors import UserError
from ballplate_control.geometry import GRAVITY
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import SHAPES, Shape
from ballplate_control.references.waypoints import EDGE_MARGIN_M
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import PREVIEW_S, Preview

#: A hollow ball's acceleration per radian of tilt.
GAIN = 0.6 * GRAVITY
#: The fraction of the tilt limit that a path, and a blend, may need. Feedback needs the rest.
PATH_FRACTION, BLEND_FRACTION = 2 / 3, 0.75
#: A corner counts as rounded over this time. A path is checked in steps, up to so many.
CORNER_S, STEP_S, MAX_POINTS = 0.5, 0.02, 500_000


class ReferenceSettings(Settings):
    """The path on the rig. A benchmark draws its own."""

    shape: str = setting("hold", "", "`hold`, `circle`, `square`, `figure8`, or a `.csv` file.")
    size_m: float = setting(0.08, "m", "Radius, or half the square's side.", ge=0, le=1)
    period_s: float = setting(10.0, "s", "Time for one lap.", ge=2, le=3600)
    target: tuple[float, float] = setting((0.0, 0.0), "m", "The point of `hold`.")
    blend_s: float = setting(2.0, "s", "Least time to blend into a new path.", ge=0.5, le=60)
    margin_m: float = setting(
        0.04, "m", "Paths stay this far inside the plate's edge.", ge=EDGE_MARGIN_M, le=1
    )


class EpisodeRequest(Settings):
    """One episode of the benchmark on the rig. Each change with a seed starts one."""

    episode_reference: str = setting("circle", "", "The episode's kind of path, or a `.csv` file.")
    episode_seed: int = setting(-1, "", "Its seed; -1 ends an episode.", ge=-1, le=2**62)
    episode_s: float = setting(20.0, "s", "After this long it ends by itself.", gt=0, le=4000)


def episode_label(reference: str, seed: int) -> str:
    """What ``running`` calls an episode's path."""
    return f"{reference}, seed {seed}"


@dataclass(frozen=True)
class _Path:
    shape: Shape
    parameters: Array
    start_s: float
    blend_s: float
    label: str = ""

    def at(self, times: Array) -> Array:
        return self.shape.at(self.parameters[None], np.maximum(times - self.start_s, 0.0))


class LiveReference:
    """One lane. A blend is a weighted mean of paths inside the margin, so it stays inside too."""

    def __init__(self, rig: BaseRig) -> None:
        self._plate, self._limit_rad = rig.plate, rig.control.tilt_limit_rad
        self._paths: list[_Path] = []
        self._now_s = self._reach_m = 0.0
        self._episode_end_s = math.inf

    @property
    def label(self) -> str:
        """The newest path, in words."""
        return self._paths[-1].label

    def change(self, settings: ReferenceSettings) -> None:
        """Blend into a new path, or refuse one that leaves the margin or is too quick."""
        name, shape = settings.shape, find_shape(settings.shape, self._plate)
        if name == "hold":
            key, parameters = "target", np.array(settings.target)
            label = "hold at {:g}, {:g} m".format(*parameters)
        elif name in SHAPES:
            key, parameters = "size_m", np.array([settings.size_m, settings.period_s])
            label = "{} of {:g} m in {:g} s".format(name, *parameters)
        else:
            key, parameters, label = name, shape.draw(0), name
        extent = np.abs(parameters).max() if name == "hold" else parameters[0]
        reach = self._plate.size_m / 2 - settings.margin_m
        if extent > reach + 1e-9:
            raise UserError(f"{key} reaches {extent:g} m; the plate's margin allows {reach:.4g} m")
        self._chosen = self._feasible(_Path(shape, parameters, 0.0, settings.blend_s, label))
        self._reach_m = reach
        self._blend_to_chosen()

    def run_episode(self, request: EpisodeRequest) -> None:
        """Start a seed's path as the benchmark does, with no blend. Or blend back from one."""
        name, seed = request.episode_reference, request.episode_seed
        if seed >= 0:
            shape = find_shape(name, self._plate)
            path = _Path(shape, shape.draw(seed), self._now_s, 0.0, episode_label(name, seed))
            self._paths = [self._feasible(path)]
            self._episode_end_s = self._now_s + request.episode_s
        elif math.isfinite(self._episode_end_s):
            self._blend_to_chosen()

    def restart(self, ball: Array) -> None:
        """Start the clock at zero, and lead from the ball, if it is seen, to the path."""
        start = np.nan_to_num(ball).clip(-self._reach_m, self._reach_m)
        self._paths, self._now_s = [_Path(SHAPES["hold"], start, -1.0, 0.0)], 0.0
        self._blend_to_chosen()

    def preview(self, time_s: float) -> Preview:
        """The reference from ``time_s`` after the restart on."""
        self._now_s = time_s
        if time_s >= self._episode_end_s:
            self._blend_to_chosen()
        for index in range(len(self._paths) - 1, 0, -1):
            if time_s >= self._paths[index].start_s + self._paths[index].blend_s:
                del self._paths[:index]
                break
        return Preview(*self._motion(time_s + PREVIEW_S[None]))

    def _motion(self, times: Array) -> Array:
        motion = self._paths[0].at(times)
        for path in self._paths[1:]:
            motion = motion + _blended(path.at(times) - motion, times - path.start_s, path.blend_s)
        return motion

    def _blend_to_chosen(self) -> None:
        """A blend that would need too much tilt takes longer."""
        # Changes between two ticks replace one another, so the list stays short.
        if len(self._paths) > 1 and self._paths[-1].start_s == self._now_s:
            self._paths.pop()
        self._episode_end_s, path = math.inf, replace(self._chosen, start_s=self._now_s)
        self._paths.append(path)
        for _ in range(12):
            times = self._now_s + path.blend_s * np.linspace(0, 1, 200)[None]
            if _tilt_for(self._motion(times)[2]) <= BLEND_FRACTION * self._limit_rad:
                return
            self._paths[-1] = path = replace(path, blend_s=1.3 * path.blend_s)

    def _feasible(self, path: _Path) -> _Path:
        lap_s = 0.0 if path.shape.names[1].endswith("_m") else path.parameters[1]
        points = min(round(lap_s / STEP_S) + 1, MAX_POINTS)
        times = path.start_s + np.linspace(0, lap_s, points)[None]
        _, velocity, acceleration = path.at(times)
        turning = (path.at(times + CORNER_S)[1] - velocity) / CORNER_S
        needed, most = (
            max(_tilt_for(acceleration), _tilt_for(turning)),
            PATH_FRACTION * self._limit_rad,
        )
        if needed > most:
            raise UserError(
                f"the path ({path.label}) needs {needed:.2f} rad of tilt, and "
                f"control.tilt_limit_rad leaves {most:.2f} for it; make it slower or smaller"
            )
        return path


def _tilt_for(accelerations: Array) -> float:
    return float(np.linalg.norm(accelerations, axis=-1).max()) / GAIN


def _blended(gap: Array, elapsed_s: Array, blend_s: float) -> Array:
    """w x gap and its derivatives, for the minimum-jerk weight w = 10 s³ - 15 s⁴ + 6 s⁵."""
    s = (elapsed_s / blend_s).clip(0, 1)[..., None]
    w = s**3 * (10 - 15 * s + 6 * s**2)
    dw = 30 * (s * (1 - s)) ** 2 / blend_s
    ddw = 60 * s * (1 - s) * (1 - 2 * s) / blend_s**2
    return np.array(
        [w * gap[0], w * gap[1] + dw * gap[0], w * gap[2] + 2 * dw * gap[1] + ddw * gap[0]]
    )
