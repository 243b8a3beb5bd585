"""Which episodes a policy trains on."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ballplate_control.geometry import GRAVITY
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.config import Config
from ballplate_eval.training.task import Assignment
from ballplate_eval.training_settings import FIRST_TRAINING_SEED
from ballplate_sim.domains import Domain, Draw, draw

#: A rig has each of these flaws with an even chance, if its range holds zero. With all of them in
#: every episode, the policy would never see a good rig.
OPTIONAL = (
    *("frame_loss", "camera_latency_s", "camera_jitter_s", "outlier_rate"),
    *("dome_m", "waviness_rad", "imbalance_m", "swing_s"),
)
#: The longest ``swing_s`` per ``lag_s``: a damping ratio of 0.38.
MAX_SWING = 1.3
#: Beyond this gain x slowness (m/s a radian) the PID swings harder than the residual can damp. Such
#: rigs would only teach the policy to start timidly on all others, so they get a lower gravity.
HOPELESS = 3.2
#: The camera's latency counts this many times more, since it is unknown at the start.
LATENCY_WEIGHT = 1.5

_CIRCLE = SHAPES["circle"]
_LARGE_CIRCLE = replace(_CIRCLE, ranges=((0.15, _CIRCLE.ranges[0][1]), _CIRCLE.ranges[1]))


class Curriculum:
    """Short episodes on every reference. The hard ones have a large circle."""

    def __init__(self, config: Config) -> None:
        self._settings = settings = config.training
        seconds = settings.shortest_episode_s, settings.longest_episode_s
        self._lengths = sorted(round(config.control.rate_hz * each) for each in seconds)
        self._shapes = [shape.fitted(config.plate) for shape in (_CIRCLE, *SHAPES.values())]
        self.physics = settings.substeps, settings.ranges.gravity_scale[1]
        self._large = _LARGE_CIRCLE.fitted(config.plate)

    def next(self, random: np.random.Generator) -> Assignment:
        """A new episode."""
        seed, hardness, kind, length = random.random(4).tolist()
        hard, (shortest, longest) = hardness < self._settings.hard_share, self._lengths
        return Assignment(
            training_draw(self._settings.ranges, FIRST_TRAINING_SEED + int(seed * 2**48), hard),
            self._large if hard else self._shapes[int(kind * len(self._shapes))],
            shortest + round(length * (longest - shortest)),
        )


def rolling_gain(values: Mapping[str, float]) -> float:
    """The ball's acceleration per radian of tilt."""
    return GRAVITY * values["gravity_scale"] / (1 + values["ball_inertia"])


def slowness_s(values: Mapping[str, float]) -> float:
    """The time from the ball's move to the plate's answer."""
    return values["camera_latency_s"] + values["delay_s"] + values["lag_s"]


def training_draw(ranges: Domain, seed: int, hard: bool) -> Draw:
    """An episode within the ranges. A ``hard`` one has a long dead time."""
    episode = draw(ranges, seed)
    values, random = dict(episode.values), episode.stream("curriculum")
    for key, absent in zip(OPTIONAL, random.random(len(OPTIONAL)) < 0.5, strict=True):
        low, high = getattr(ranges, key)
        values[key] = 0.0 if absent and low <= 0 <= high else values[key]
    values["swing_s"] = max(min(values["swing_s"], MAX_SWING * values["lag_s"]), ranges.swing_s[0])
    # The dead time is the delay plus the latency. It spans the wider of their ranges, not both.
    (shortest, longest), (earliest, latest) = ranges.delay_s, ranges.camera_latency_s
    span = max(longest - shortest, latest - earliest)
    extra = span * float(np.interp(random.random(), (0, 1), (0.6 if hard else 0.0, 1.0)))
    late = min(values["camera_latency_s"] - earliest, extra)
    late = max(late, extra - (longest - shortest))
    values["camera_latency_s"], values["delay_s"] = earliest + late, shortest + extra - late
    slowness = slowness_s(values) + LATENCY_WEIGHT * values["camera_latency_s"]
    if (excess := rolling_gain(values) * slowness / HOPELESS) > 1:
        least = ranges.gravity_scale[0]
        most = max(least, values["gravity_scale"] / excess)
        values["gravity_scale"] = random.uniform(least, most)
    return replace(episode, values=values)
