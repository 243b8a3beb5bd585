"""A plate that is not flat and a ball that is out of balance, as a force and a torque."""

import numpy as np

from ballplate_control.arrays import Array
from ballplate_sim.domains import Draw, direction

WAVES, WAVELENGTHS_M = 3, (0.08, 0.25)


class Flaws:
    """Each lane's surface, and its ball's centre of mass."""

    def __init__(self, lanes: int, half_side_m: float) -> None:
        self._half_side_m = half_side_m
        #: Whether any lane has had a flaw.
        self.present = False
        #: The centre of mass, from the ball's centre and in the ball's own frame.
        self.imbalance = np.zeros((lanes, 3))
        self._curvature, self._phases = np.zeros((lanes, 1)), np.zeros((lanes, WAVES))
        self._wave_vectors, self._slopes = np.zeros((2, lanes, WAVES, 2))

    def reset(self, lane: int, draw: Draw) -> None:
        """Give a lane an episode's flaws."""
        dome, waviness, imbalance = (
            draw.values[key] for key in ("dome_m", "waviness_rad", "imbalance_m")
        )
        self.present |= bool(dome or waviness or imbalance)
        self._curvature[lane] = 2 * dome / self._half_side_m**2
        self._slopes[lane] = self.imbalance[lane] = 0.0
        if waviness:
            random = draw.stream("waves")
            ways = np.array([direction(turns) for turns in random.random(WAVES)])
            self._wave_vectors[lane] = 2 * np.pi * ways / random.uniform(*WAVELENGTHS_M, (WAVES, 1))
            self._slopes[lane], self._phases[lane] = (
                waviness * ways,
                2 * np.pi * random.random(WAVES),
            )
        if imbalance:
            way = draw.stream("imbalance").standard_normal(3)
            self.imbalance[lane] = imbalance * way / np.linalg.norm(way)

    def downhill(self, position: Array) -> Array:
        """The surface's slope ``(lanes, 2)`` at these points, in radians, pointing downhill."""
        phases = (self._wave_vectors @ position[..., None])[..., 0] + self._phases
        return self._curvature * position + (np.cos(phases)[:, None] @ self._slopes)[:, 0]
