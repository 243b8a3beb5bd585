"""How a domain degrades the view of the ball: as a position, or as a scene for the camera."""

import math

import numpy as np

from ballplate_control.arrays import Array
from ballplate_sim.domains import LIMITS, Draw
from ballplate_sim.world import QPOS, World

OUTLIER_M = 0.04
#: Each has a random stream of its own.
_FLAWS = {
    "noise_m": "noise",
    "frame_loss": "frame_loss",
    "camera_jitter_s": "jitter",
    "outlier_rate": "outliers",
}


class Sensor:
    """Call :meth:`advance` after each step of the world. An episode may have any length."""

    def __init__(self, world: World, block: int) -> None:
        """Random numbers are drawn for ``block`` frames at a time. No result depends on that."""
        lanes = len(world.ball)
        self._world, self._lanes = world, np.arange(lanes)
        #: For each frame of the block: what is added to the position, and its age in frames.
        self._offsets, self._ages = np.zeros((lanes, block, 2)), np.zeros((lanes, block))
        self._frame = np.zeros(lanes, np.intp)
        self._sources: dict[int, tuple[Draw, dict[str, np.random.Generator]]] = {}
        depth = (
            math.ceil((LIMITS["camera_latency_s"][1] + LIMITS["camera_jitter_s"][1]) / world.dt) + 2
        )
        #: Rings of the last frames: every lane's ball, and lane 0's ``qpos``.
        self._balls, self._poses = (
            np.zeros((depth, lanes, 2)),
            np.zeros((depth, world.state[0, QPOS].size)),
        )
        self._now, self._is_late = 0, False

    def reset(self, lane: int, draw: Draw) -> None:
        """Start an episode in one lane, after the world's reset. The ball has always lain there."""
        self._balls[:, lane] = self._world.ball[lane]
        if lane == 0:
            self._poses[:] = self._world.state[0, QPOS]
        self.set_flaws(lane, draw)

    def set_flaws(self, lane: int, draw: Draw) -> None:
        """Take a lane's flaws from the next frame on."""
        streams = {key: draw.stream(name) for key, name in _FLAWS.items() if draw.values[key]}
        self._sources[lane] = draw, streams
        self._refill(lane)

    def advance(self) -> None:
        """Go on to the next frame."""
        self._now = (self._now + 1) % len(self._balls)
        self._balls[self._now], self._poses[self._now] = (
            self._world.ball,
            self._world.state[0, QPOS],
        )
        self._frame += 1
        for lane in np.flatnonzero(self._frame == self._ages.shape[1]).tolist():
            self._refill(lane)

    def measure(self) -> Array:
        """The ball's position at the frame's age, plus noise; NaN if lost or dropped."""
        ball = self._world.ball
        if self._is_late:
            frames, fraction = np.divmod(self._ages[self._lanes, self._frame], 1.0)
            newer = self._now - frames.astype(np.intp)
            ball, older = self._balls[newer, self._lanes], self._balls[newer - 1, self._lanes]
            ball = ball + fraction[:, None] * np.nan_to_num(older - ball)
        return ball + self._offsets[self._lanes, self._frame]

    def scene(self) -> tuple[Array, Array]:
        """What a camera draws of lane 0: ``qpos``, and the noise that displaces its ball."""
        frames, fraction = divmod(self._ages[0, self._frame[0]], 1.0)
        newer = self._now - int(frames)
        qpos = self._poses[newer] + fraction * (self._poses[newer - 1] - self._poses[newer])
        ball = self._balls[newer, 0]
        return qpos, ball + self._offsets[0, self._frame[0]] - ball

    def _refill(self, lane: int) -> None:
        (draw, streams), frames = self._sources[lane], self._ages.shape[1]
        offsets, ages_s = np.zeros((frames, 2)), np.full(frames, draw.values["camera_latency_s"])
        if random := streams.get("noise_m"):
            offsets += draw.values["noise_m"] * random.standard_normal((frames, 2))
        if random := streams.get("outlier_rate"):
            chance, turns = random.random((frames, 2)).T
            hit = chance < draw.values["outlier_rate"]
            offsets[hit] += OUTLIER_M * np.exp(2j * np.pi * turns[hit, None]).view(np.float64)
        if random := streams.get("frame_loss"):
            offsets[random.random(frames) < draw.values["frame_loss"]] = np.nan
        if random := streams.get("camera_jitter_s"):
            ages_s += draw.values["camera_jitter_s"] * random.uniform(-1, 1, frames)
        self._offsets[lane], self._ages[lane] = offsets, np.maximum(ages_s, 0.0) / self._world.dt
        self._frame[lane] = 0
        self._is_late |= bool(ages_s.any())
