"""One environment."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.controllers.agent import Agent
from ballplate_eval.config import GivenConfig
from ballplate_eval.gym.vector import METADATA, Info, PlateVectorEnv


class PlateEnv(gymnasium.Env[Array, Array]):
    """It takes the vector environment's options."""

    metadata: Info = METADATA

    def __init__(
        self, config: GivenConfig = None, render_mode: str | None = None, **options: Any
    ) -> None:
        self._batch = batch = PlateVectorEnv(1, config, render_mode=render_mode, **options)
        self.metadata = METADATA | {"render_fps": batch.metadata["render_fps"]}
        self.render_mode, self.observation_names = render_mode, batch.observation_names
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space

    def controller(self, function: Callable[[Array], Any], batched: bool = False) -> Agent:
        """A controller of ``function(observation) -> action``, which is fed as it is here."""
        return self._batch.controller(function, batched)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Start a new episode."""
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        observation, info = self._batch.reset(options=options)
        return observation[0], _first(info)

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        """One tick."""
        observation, reward, dropped, timed_out, info = self._batch.step(np.asarray(action)[None])
        return observation[0], float(reward[0]), bool(dropped[0]), bool(timed_out[0]), _first(info)

    def render(self) -> Any:
        """An RGB picture."""
        pictures = self._batch.render()
        return pictures[0] if pictures else None

    def close(self) -> None:
        """Free the OpenGL context."""
        self._batch.close_extras()


def _first(info: Info) -> Info:
    return {
        key: _first(value)
        if isinstance(value, dict)
        else value[0]
        if value.ndim > 1
        else value.item(0)
        for key, value in info.items()
        if key[0] != "_"
    }
