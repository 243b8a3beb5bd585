"""Gymnasium environments. Importing this registers ``ballplate/Residual-v0`` and ``Tilt-v0``."""

import gymnasium

from ballplate_control.controllers.agent import ENVIRONMENTS
from ballplate_eval.gym.returns import episode_return
from ballplate_eval.gym.single import PlateEnv
from ballplate_eval.gym.vector import PlateVectorEnv

__all__ = ["PlateEnv", "PlateVectorEnv", "episode_return"]

for _kind in ENVIRONMENTS:
    gymnasium.register(
        f"ballplate/{_kind}",
        entry_point=f"{__name__}:PlateEnv",
        vector_entry_point=f"{__name__}:PlateVectorEnv",
        kwargs={"kind": _kind},
    )
