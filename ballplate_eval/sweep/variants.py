"""What a sweep has to run of each controller, once its parameters are axes too."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ballplate_control.controllers.factory import Blueprint, Classes, blueprint
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import UserError, unknown
from ballplate_eval.benchmark.plan import Blueprints, Plan
from ballplate_eval.config import Config, with_parameters
from ballplate_eval.sweep.grid import Axis, points


@dataclass(frozen=True)
class Variant:
    """A controller with one set of parameters."""

    #: It holds no domain: each batch carries its own draws.
    config: Config
    chosen: Blueprint
    #: For each point that is run, all the points that have its results.
    points: dict[str, list[str]] = field(default_factory=dict)


def variants(
    plan: Plan, axes: Sequence[Axis], controllers: Blueprints, classes: Classes
) -> dict[str, list[Variant]]:
    """By controller. One that a parameter does not touch is run once for all of its values."""
    bare, grid = plan.config.model_copy(update={"domains": {}}), points(axes)
    parameters = [axis.key for axis in axes if axis.controller]
    groups: dict[tuple[float, ...], list[str]] = {}
    for label, point in grid.items():
        groups.setdefault(tuple(point[key] for key in parameters), []).append(label)
    found: dict[str, dict[str, Variant]] = {name: {} for name in controllers}
    first_of: dict[tuple[object, ...], str] = {}
    for values, labels in groups.items():
        setting = dict(zip(parameters, values, strict=True))
        config = configured(bare, setting, classes)
        # Any controller may read a built-in one's section.
        sections = [v for k, v in setting.items() if k.rpartition(".")[0] in CONTROLLERS]
        for name, chosen in controllers.items():
            chosen = blueprint(name, config, chosen.policy, classes) if setting else chosen
            key = json.dumps([chosen.description(), sections])
            variant = found[name].setdefault(key, Variant(config, chosen))
            for label in labels:
                first = first_of.setdefault((name, key, plan.config.domains[label]), label)
                variant.points.setdefault(first, []).append(label)
    if len(groups) > 1 and all(len(each) == 1 for each in found.values()):
        raise UserError(
            f"{' and '.join(parameters)} changes none of the controllers; add its own to them"
        )
    return {name: list(each.values()) for name, each in found.items()}


def configured(config: Config, point: Mapping[str, float], classes: Classes) -> Config:
    """The settings with a point's ``NAME.parameter`` values."""
    for key, value in point.items():
        name, _, parameter = key.rpartition(".")
        if not name:
            continue
        if name not in (valid := [*config.controllers, *CONTROLLERS]):
            raise unknown("controller in the axis", name, valid)
        own = name in config.controllers and blueprint(name, config, classes=classes)
        whole = own and type(own.parameters.get(parameter)) is int and value.is_integer()
        config = with_parameters(config, name, {parameter: int(value) if whole else value}, key)
        if own:
            blueprint(name, config, classes=classes)  # refuses a parameter that the class lacks
    return config
