"""An environment's return, for an episode of a benchmark."""

from typing import TYPE_CHECKING

import numpy as np

from ballplate_eval.config import Config, GivenConfig, load_config
from ballplate_eval.training.reward import REWARD_SCALE, tick_reward

if TYPE_CHECKING:
    import pandas as pd

_PROTOCOL = Config()


def episode_return(episode: "pd.DataFrame", config: GivenConfig = None) -> float:
    """A metric for ``run_benchmark``. ``config`` is the environment's, if it was given one."""
    settings = load_config(config) if config else _PROTOCOL
    ball, target, tilt = (
        episode[[name.format(axis) for axis in "xy"]].to_numpy()
        for name in ("{}_m", "reference_{}_m", "tilt_{}_rad")
    )
    rewards = tick_reward(settings, ball, target, np.diff(tilt, axis=0, prepend=tilt[:1]))
    return rewards.sum() - episode.attrs["dropped"] * REWARD_SCALE * settings.training.reward.drop
