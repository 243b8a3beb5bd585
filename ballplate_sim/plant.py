"""The benchmark's plant: tilt commands in, measurements out."""

from collections.abc import Sequence

import numpy as np

from ballplate_control.arrays import Array, limit_norm
from ballplate_control.rig import Rig
from ballplate_sim.actuator import Actuator, TiltToJoints
from ballplate_sim.domains import Draw, push_ticks
from ballplate_sim.world import QPOS, World


class Plant:
    """One episode a lane, each at most ``ticks`` long."""

    def __init__(
        self,
        rig: Rig,
        draws: Sequence[Draw],
        ticks: int,
        substeps: int = 4,
        threads: int = 0,
    ) -> None:
        lanes = len(draws)
        self.world = World(rig, lanes, substeps, threads)
        self.draws = list(draws)
        #: Each lane's tick.
        self.tick = np.zeros(lanes, np.intp)
        self._limit = rig.control.tilt_limit_rad
        self._actuator = Actuator(rig.control, lanes, substeps)
        self._joints = TiltToJoints(self.world.kinematics, self._limit)
        self._noise, self._lanes = np.zeros((lanes, ticks + 1, 2)), np.arange(lanes)
        self._is_push = np.zeros(ticks + 1, bool)
        self._is_push[push_ticks(ticks, rig.control.rate_hz)] = True
        for lane, draw in enumerate(draws):
            self.reset(lane, draw)

    def reset(self, lane: int, draw: Draw) -> None:
        """Start an episode in one lane."""
        self.draws[lane], self.tick[lane] = draw, 0
        self.world.reset(lane, draw)
        self._actuator.reset(lane, draw.values["delay_s"], draw.values["lag_s"])
        self._noise[lane] = draw.noise(self._noise.shape[1])

    def measure(self) -> Array:
        """The ball's position plus this tick's noise; NaN for a lost frame or a dropped ball."""
        return self.world.ball + self._noise[self._lanes, self.tick]

    def scene(self) -> tuple[Array, Array]:
        """What a camera draws of lane 0: ``qpos``, and the noise that displaces its ball."""
        return self.world.state[0, QPOS], (self.measure() - self.world.ball)[0]

    def step(self, command: Array) -> None:
        """Limit the command ``(lanes, 2)``, which must be finite, and advance one tick."""
        for lane in np.flatnonzero(self._is_push[self.tick]).tolist():
            if self.draws[lane].values["push_m_s"]:
                self.world.push(lane, self.draws[lane].push(int(self.tick[lane])))
        self.world.step(self._joints(self._actuator.step(limit_norm(command, self._limit))))
        self.tick += 1
