"""The settings of a run that starts from a trained policy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ballplate_control.controllers.factory import require_match
from ballplate_control.controllers.features import columns, features_of
from ballplate_control.controllers.policy import Policy
from ballplate_control.errors import UserError
from ballplate_eval.config import Config
from ballplate_eval.training.network import SymmetricMlp, feature_blocks
from ballplate_eval.training.trainer import conditions

#: A trained policy needs fewer and smaller steps, and less exploration. A file may set each.
GENTLE = {"steps": 2_000_000, "learning_rate": 1e-3, "initial_std": 0.3}


def adapting(config: Config, typed: Mapping[str, Any], policy: Policy) -> tuple[Config, Policy]:
    """The run's settings, and its first policy. ``typed`` is the user's own ``training`` section.

    Inputs that the user lists, and the policy lacks, are added with no weight.
    """
    require_match(policy, conditions(config))
    features = list(dict.fromkeys([*features_of(policy.info.observation), *config.training.inputs]))
    listed, ((weight, bias), *rest) = columns(features), policy.layers
    first = np.pad(weight, ((0, len(listed) - len(weight)), (0, 0))), bias
    policy = Policy([first, *rest], policy.info.model_copy(update={"observation": listed}))
    width = max(len(bias) // 8 * 8, 8)
    if not SymmetricMlp(len(listed), 2, feature_blocks(features), width).take_over(policy.layers):
        raise UserError(
            "--init needs a policy that 'ballplate train' made; this one has another form"
        )
    if "width" in typed and config.training.width != width:
        raise UserError(
            f"with --init, training.width is the policy's, {width}; take it out of the file"
        )
    changes = GENTLE | dict(typed) | {"inputs": features, "width": width}
    return config.changed({"training": changes}), policy
