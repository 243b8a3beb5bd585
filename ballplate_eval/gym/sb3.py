"""The batched environment for Stable-Baselines3, which has a vector interface of its own."""

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from ballplate_control.arrays import Array, Mask


class Batched(VecEnv):
    """It takes the arguments of ``gymnasium.make_vec``. ``envs`` is what that makes."""

    def __init__(self, name: str, num_envs: int, **options: Any) -> None:
        self.envs = envs = gymnasium.make_vec(name, num_envs, autoreset_mode="SameStep", **options)
        super().__init__(num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Array:
        """The first environment's seed and options hold for all."""
        observation, _ = self.envs.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: Array) -> None:
        """Take the actions."""
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Mask, list[dict[str, Any]]]:
        """One tick. An environment that ends begins again at once."""
        observation, reward, dropped, timed_out, info = self.envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in reward]
        for lane in np.flatnonzero(dropped | timed_out):
            infos[lane]["terminal_observation"] = info["final_obs"][lane]
            infos[lane]["TimeLimit.truncated"] = timed_out[lane]
        return observation, reward, dropped | timed_out, infos

    def get_images(self) -> list[Any]:
        """With ``render_mode="rgb_array"``, a picture of each."""
        return list(self.envs.render() or ())

    def close(self) -> None:
        """Free the OpenGL context."""
        self.envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """They all have the same."""
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """None is."""
        return [False for _ in self._get_indices(indices)]

    def set_attr(self, *_: Any, **__: Any) -> Any:
        """Lanes are not objects of their own."""
        raise NotImplementedError("the environments are lanes of one object, which is `envs`")

    env_method = set_attr
