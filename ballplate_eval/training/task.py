"""The learning task: the benchmark's closed loop, with the action left open."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array, Lanes, Mask
from ballplate_control.controllers.agent import AgentInterface
from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.references.shapes import SHAPES, References, Shape
from ballplate_control.rig import Rig
from ballplate_control.tick import PREVIEW_S, Preview, Tick
from ballplate_eval.config import Config
from ballplate_eval.training.reward import tick_reward
from ballplate_sim.domains import Domain, Draw, draw
from ballplate_sim.plant import Plant

#: The sensor draws its random numbers for so many ticks at a time.
BLOCK_TICKS = 300


@dataclass(frozen=True)
class Assignment:
    """An episode for a lane."""

    draw: Draw
    shape: Shape
    ticks: int


class AgentSide:
    """What lies between the plant and the agent, and remembers earlier ticks."""

    def __init__(self, rig: Rig, lanes: int, interface: AgentInterface) -> None:
        self._kalman, self._dt = KalmanFilter(rig.kalman, lanes), rig.control.dt
        self._residual, self._input = interface.open(rig, lanes)

    def reset(self, lanes: Lanes) -> None:
        """Begin a new episode in these lanes."""
        self._kalman.reset(lanes)
        self._residual.reset(lanes)

    def observe(self, measured: Array, tilt: Array, reference: Preview) -> Array:
        """The agent's input."""
        tick = Tick(measured, *self._kalman.step(measured, self._dt), tilt, reference)
        return self._input(self._residual.signals(tick))

    def act(self, action: Array) -> Array:
        """The tilt command."""
        return self._residual.act(action)


class Task:
    """:meth:`start` every lane. Then each tick: :meth:`observe` once, and :meth:`advance`."""

    def __init__(
        self, config: Config, lanes: int, side: AgentSide, physics: tuple[int, float]
    ) -> None:
        """``physics`` is the fewest substeps, and the most ``gravity_scale`` of any episode."""
        self._config, self.side = config, side
        self.plant = Plant(config, [draw(Domain(), 0)] * lanes, BLOCK_TICKS, *physics)
        self.references = References(SHAPES["circle"], [0] * lanes)
        #: Each lane's episode.
        self.assignments: dict[int, Assignment] = {}
        self._last_tick, self._earlier_tilt = np.zeros(lanes, np.intp), np.zeros((lanes, 2))

    def start(self, assignments: Mapping[int, Assignment]) -> None:
        """Begin these episodes, by lane."""
        for lane, each in assignments.items():
            self.plant.reset(lane, each.draw)
            self.references.assign(lane, each.shape, each.draw.seed)
            self._last_tick[lane], self._earlier_tilt[lane] = each.ticks, 0.0
        self.assignments.update(assignments)
        self.side.reset(np.array(list(assignments), np.intp))

    def observe(self) -> Array:
        """The agent's input."""
        world = self.plant.world
        self.reference = self.references.preview(world.tick * world.dt)
        return self.side.observe(self.plant.measure(), world.tilt.copy(), self.reference)

    def advance(self, action: Array) -> tuple[Mask, Mask]:
        """Act. Gives the lanes that have dropped their ball, and those that are out of time."""
        world = self.plant.world
        self._earlier_tilt = world.tilt.copy()
        self.plant.step(self.side.act(action))
        return np.isnan(world.ball[:, 0]), world.tick >= self._last_tick

    def reward(self) -> Array:
        """That of the present state."""
        world = self.plant.world
        target = self.references.preview(world.tick * world.dt, PREVIEW_S[:1]).position[:, 0]
        return tick_reward(self._config, world.ball, target, world.tilt - self._earlier_tilt)
