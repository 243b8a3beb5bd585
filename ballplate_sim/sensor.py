"""How a domain degrades the view of the ball: as a position, or as a scene for the camera."""

import numpy as np

from ballplate_control.arrays import Array
from ballplate_sim.domains import Draw
from ballplate_sim.world import QPOS, World


class Sensor:
    """Call :meth:`advance` after each step of the world. An episode may have any length."""

    def __init__(self, world: World, block: int) -> None:
        """Random numbers are drawn for ``block`` frames at a time. No result depends on that."""
        lanes = len(world.ball)
        self._world, self._lanes = world, np.arange(lanes)
        self._noise, self._frame = np.zeros((lanes, block, 2)), np.zeros(lanes, np.intp)
        self._sources: dict[int, tuple[Draw, list[np.random.Generator]]] = {}

    def reset(self, lane: int, draw: Draw) -> None:
        """Start an episode in one lane."""
        self._sources[lane] = draw, [draw.stream("noise"), draw.stream("frame_loss")]
        self._refill(lane)

    def advance(self) -> None:
        """Go on to the next frame."""
        self._frame += 1
        for lane in (self._frame == self._noise.shape[1]).nonzero()[0].tolist():
            self._refill(lane)

    def measure(self) -> Array:
        """The ball's position plus this frame's noise; NaN for a lost frame or a dropped ball."""
        return self._world.ball + self._noise[self._lanes, self._frame]

    def scene(self) -> tuple[Array, Array]:
        """What a camera draws of lane 0: ``qpos``, and the noise that displaces its ball."""
        return self._world.state[0, QPOS].copy(), (self.measure() - self._world.ball)[0]

    def _refill(self, lane: int) -> None:
        (draw, (noise, loss)), frames = self._sources[lane], self._noise.shape[1]
        lost = loss.random((frames, 1)) < draw.values["frame_loss"]
        offsets = draw.values["noise_m"] * noise.standard_normal((frames, 2))
        self._noise[lane], self._frame[lane] = np.where(lost, np.nan, offsets), 0
