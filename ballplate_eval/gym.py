"""The residual's task for Gymnasium. Importing this module registers ``ballplate/Residual-v0``."""

from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ballplate_control.controllers.features import LIMIT, columns
from ballplate_eval.config import load_config
from ballplate_eval.training.task import Task

Info = dict[str, Any]

#: Its observation, unless ``training.inputs`` says otherwise. Users' agents depend on it.
V0_INPUTS = (
    *("error", "velocity_error", "next_error", "next_velocity_error", "next_error_squashed"),
    *("next_velocity_error_squashed", "next_error_per_gain", "next_velocity_error_per_gain"),
    *("next_tilt_error", "tilt", "needed_tilt", "needed_tilt_minus_pid", "last_command_minus_pid"),
    *("pid_integral", "next_position", "overrun", "reference_velocity", "reference_bend_0.35s"),
    *("reference_bend_0.7s", "reference_bend_1s"),
    *("gain", "gain_sigma", "drag", "delay_s", "lag_s", "noise_m", "age_s"),
)


class ResidualVectorEnv(VectorEnv):
    """All environments are lanes of one batched plant. ``config`` is a settings file."""

    metadata: ClassVar[Info] = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # type: ignore[misc]

    def __init__(self, num_envs: int = 1, config: str | PathLike[str] | None = None) -> None:
        self.num_envs, self._config = num_envs, load_config(Path(config) if config else None)
        inputs = self._config.training.inputs or V0_INPUTS
        self._config = self._config.changed({"training": {"inputs": inputs}})
        width = len(columns(self._config.training.inputs))
        self.single_observation_space = Box(-LIMIT, LIMIT, (width,), np.float32)
        self.single_action_space = Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._task = Task(self._config, num_envs, 0)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Start a new episode in every environment."""
        super().reset(seed=seed)
        self._task.random, self._ended = self.np_random, np.zeros(self.num_envs, bool)
        self._task.restart(~self._ended)
        return self._observe(), {}

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        """A drop terminates an episode, and its time running out truncates it."""
        reward, dropped, timed_out = self._task.advance(np.asarray(actions, np.float64))
        going = ~self._ended
        self._task.restart(self._ended)
        self._ended = going & (dropped | timed_out)
        return self._observe(), reward * going, dropped & going, timed_out & going, {}

    def _observe(self) -> np.ndarray:
        return self._task.observe().astype(np.float32)


class ResidualEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """One environment."""

    def __init__(self, config: str | PathLike[str] | None = None) -> None:
        self._batch = ResidualVectorEnv(1, config)
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Start a new episode."""
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        return self._batch.reset()[0][0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, Info]:
        """One tick."""
        observation, reward, dropped, timed_out, info = self._batch.step(np.asarray(action)[None])
        return observation[0], float(reward[0]), bool(dropped[0]), bool(timed_out[0]), info


gymnasium.register(
    "ballplate/Residual-v0",
    entry_point=f"{__name__}:ResidualEnv",
    vector_entry_point=f"{__name__}:ResidualVectorEnv",
)
