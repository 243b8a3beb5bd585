"""The learning task: the benchmark's closed loop, with the residual's action left open."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ballplate_control.arrays import Array, Mask, dot
from ballplate_control.controllers.features import PolicyInput
from ballplate_control.controllers.residual import Residual
from ballplate_control.references.shapes import SHAPES, References
from ballplate_control.tick import PREVIEW_S
from ballplate_eval.benchmark.loop import Loop
from ballplate_eval.config import Config
from ballplate_eval.training.curriculum import training_draw
from ballplate_eval.training.privileged import PRECISION_M, Privileged
from ballplate_eval.training_settings import FIRST_TRAINING_SEED
from ballplate_sim.domains import draw
from ballplate_sim.plant import Plant

REWARD_SCALE = 0.05
#: The reward a tick of a ball that is still on the plate, before costs.
ALIVE = 1.0

_CIRCLE = SHAPES["circle"]
_LARGE_CIRCLE = replace(_CIRCLE, ranges=((0.15, _CIRCLE.ranges[0][1]), _CIRCLE.ranges[1]))
#: Ordinary episodes draw evenly from all but the last.
_SHAPES = [_CIRCLE, *SHAPES.values(), _LARGE_CIRCLE]


class Task:
    """Each tick: :meth:`observe`, :meth:`advance`, then :meth:`restart` the lanes that ended."""

    def __init__(
        self, config: Config, lanes: int, seed: int | Sequence[int], threads: int = 0
    ) -> None:
        self._config, self._settings = config, config.training
        self.random = np.random.default_rng(seed)
        rate, settings = config.control.rate_hz, self._settings
        self._lengths = sorted(
            round(rate * s) for s in (settings.shortest_episode_s, settings.longest_episode_s)
        )
        placeholder = [draw(settings.ranges, FIRST_TRAINING_SEED)] * lanes
        self.plant = Plant(config, placeholder, self._lengths[1] + 1, settings.substeps, threads)
        shapes = [shape.fitted(config.plate) for shape in _SHAPES]
        self._loop = Loop(config, self.plant, References(shapes, [FIRST_TRAINING_SEED] * lanes))
        whole = config.section("residual").model_copy(update={"scale": 1.0})
        self._input = PolicyInput(settings.features)
        self._residual = Residual(config, lanes, whole, self._input.needs_observer)
        self._last_tick = np.zeros(lanes, np.intp)
        self._privileged = Privileged(lanes)
        self.restart(np.ones(lanes, bool))

    def restart(self, ended: Mask) -> None:
        """Start a new episode in each of these lanes."""
        lanes = np.flatnonzero(ended)
        for lane in lanes.tolist():
            self._start_episode(lane)
        self._loop.kalman.reset(lanes)
        self._residual.reset(lanes)

    def observe(self) -> Array:
        """The policy's input. Call it exactly once a tick."""
        self._tick = self._loop.sense()
        return self._input(self._residual.signals(self._tick))

    def privileged(self) -> Array:
        """The truth, for the critic alone."""
        return self._privileged(self.plant.world, self._tick.reference)

    def advance(self, action: Array) -> tuple[Array, Mask, Mask]:
        """Act. Gives the reward, the lanes that dropped their ball, and those out of time."""
        self.plant.step(self._residual.act(action))
        dropped = np.isnan(self.plant.world.ball[:, 0])
        reward = np.where(dropped, -self._settings.reward.drop, self._tracking_reward())
        return REWARD_SCALE * reward, dropped, (self.plant.world.tick >= self._last_tick) & ~dropped

    def _tracking_reward(self) -> Array:
        world, weights, dt = self.plant.world, self._settings.reward, self._config.control.dt
        target = self._loop.references.preview(world.tick * dt, PREVIEW_S[:1]).position[:, 0]
        error, rate = target - world.ball, (world.tilt - self._tick.tilt) / dt
        distance = np.sqrt(dot(error, error))[:, 0]
        margin = self._config.plate.size_m / 2 - np.maximum(*np.abs(world.ball).T)
        return (
            ALIVE
            - weights.distance * distance
            - weights.squared_distance * distance**2
            + weights.precision * np.exp(-distance / PRECISION_M)
            - weights.tilt_rate * np.log1p(dot(rate, rate)[:, 0] / 0.1**2)
            - weights.edge * np.maximum(1 - margin / 0.03, 0.0)
        )

    def _start_episode(self, lane: int) -> None:
        seed_fraction, hardness, kind_fraction, length_fraction = self.random.random(4).tolist()
        seed = FIRST_TRAINING_SEED + int(seed_fraction * 2**48)
        hard = hardness < self._settings.hard_share
        episode = training_draw(self._settings.ranges, seed, hard)
        self.plant.reset(lane, episode)
        kind = len(_SHAPES) - 1 if hard else int(kind_fraction * (len(_SHAPES) - 1))
        self._loop.references.assign(lane, kind, seed)
        shortest, longest = self._lengths
        self._last_tick[lane] = shortest + round(length_fraction * (longest - shortest))
        self._privileged.reset(lane, episode)
