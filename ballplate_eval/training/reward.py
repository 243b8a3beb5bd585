"""The reward of a tick."""

import numpy as np

from ballplate_control.arrays import Array, dot
from ballplate_eval.config import Config

#: Every reward is multiplied by this.
REWARD_SCALE = 0.05
#: The reward a tick of a ball that is still on the plate, before costs.
ALIVE = 1.0
#: The distance over which the bonus for precision fades.
PRECISION_M = 0.008


def tick_reward(config: Config, ball: Array, target: Array, tilt_change: Array) -> Array:
    """For each row of ``(n, 2)``. A ball that is NaN has dropped, and costs what that does."""
    weights, error, rate = config.training.reward, target - ball, tilt_change / config.control.dt
    distance = np.sqrt(dot(error, error))[:, 0]
    margin = config.plate.size_m / 2 - np.maximum(*np.abs(ball).T)
    tracking = (
        ALIVE
        - weights.distance * distance
        - weights.squared_distance * distance**2
        + weights.precision * np.exp(-distance / PRECISION_M)
        - weights.tilt_rate * np.log1p(dot(rate, rate)[:, 0] / 0.1**2)
        - weights.edge * np.maximum(1 - margin / 0.03, 0.0)
    )
    return REWARD_SCALE * np.where(np.isnan(distance), -weights.drop, tracking)
