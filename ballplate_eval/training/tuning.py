"""Tuning a controller's numbers on some domains with CMA-ES."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.controllers.factory import Blueprint
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import UserError, unknown
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.benchmark.plan import Plan
from ballplate_eval.benchmark.simulating import run_batches
from ballplate_eval.config import with_parameters
from ballplate_eval.runtime.progress import progress
from ballplate_eval.runtime.workers import local_workers

#: The cost of an episode is RMSE + settled RMSE, in metres, or this for a drop.
DROP_COST_M = 0.3
#: Plus this much a rad/s of tilt rate, so that a controller does not buy precision with buzzing.
RATE_COST_M = 0.02
POPULATION = 10
#: A number that starts at zero is searched from here.
SMALLEST = 1e-3

Numbers = dict[str, int | float]


def cost(rows: Sequence[Row]) -> float:
    """The mean cost of episodes, in metres."""
    dropped, rmse, settled, rate = (
        np.array([row[key] for row in rows], np.float64)
        for key in ("dropped", "rmse_m", "settled_rmse_m", "tilt_rate_rms")
    )
    kept = rmse + np.nan_to_num(settled + RATE_COST_M * rate)
    return float(np.where(dropped, DROP_COST_M, kept).mean())


def searched(chosen: Blueprint, keys: Sequence[str]) -> Numbers:
    """The numbers to search, as they start: those named, or else the controller's usual ones."""
    numbers = {k: v for k, v in chosen.parameters.items() if type(v) in (int, float)}
    if chosen.policy:
        del numbers["bound"]  # the policy was trained for it
    for key in keys:
        if key not in numbers:
            raise unknown("parameter to tune", key, numbers or ["none"])
    usual = CONTROLLERS[chosen.use].load().tuned if chosen.use in CONTROLLERS else numbers
    if not usual:
        raise UserError(f"{chosen.name} has no number to tune; give its class keywords")
    return {key: numbers[key] for key in keys or usual}


def search(
    plan: Plan, chosen: Blueprint, start: Numbers, generations: int
) -> tuple[Numbers, float, float]:
    """The better of the start and what is found; and on fresh episodes, the cost before and after.

    Each generation has new seeds.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it comments on plotting back ends when imported
        import cma

    episodes, random = plan.options.episodes, np.random.default_rng(plan.options.seed)
    options = {"popsize": POPULATION, "verbose": -9, "seed": np.nan}
    # CMA-ES needs two dimensions.
    strategy = cma.CMAEvolutionStrategy(
        np.zeros(max(len(start), 2)), 0.4, options | {"randn": lambda *n: random.normal(size=n)}
    )
    evaluate = partial(_evaluate, plan, chosen)
    with local_workers() as (workers, _), progress(generations + 1) as report:
        before = workers.submit(evaluate, generations * episodes, 5 * episodes, {})
        for generation in range(generations):
            points = strategy.ask()
            candidates = [_moved(start, point) for point in points]
            costs = list(
                workers.map(partial(evaluate, generation * episodes, episodes), candidates)
            )
            before.result()  # a controller that fails as it is given ends the search
            strategy.tell(points, costs)
            note = f"generation {generation + 1}: median cost {1000 * np.median(costs):.1f} mm"
            report(generation + 1, note)
        found = _moved(start, strategy.result.xfavorite)
        after = workers.submit(evaluate, generations * episodes, 5 * episodes, found).result()
    return found if after < before.result() else start, before.result(), min(before.result(), after)


def _moved(start: Numbers, point: Array) -> Numbers:
    """Each keeps its sign. A float moves by a factor, and a whole number in whole steps."""
    return {
        key: int(math.copysign(max(0, round(abs(value) + step * max(abs(value), 3))), value))
        if isinstance(value, int)
        else float(f"{(value or SMALLEST) * math.exp(step):.3g}")
        for (key, value), step in zip(start.items(), point, strict=False)
    }


def _evaluate(
    plan: Plan, chosen: Blueprint, offset: int, episodes: int, changes: Mapping[str, Any]
) -> float:
    options = plan.options.model_copy(
        update={"seed": plan.options.seed + offset, "episodes": episodes}
    )
    batches = plan.model_copy(update={"options": options}).batches(chosen.name)
    try:
        config = with_parameters(plan.config, chosen.name, changes)
        candidate = replace(chosen, parameters=chosen.parameters | dict(changes))
        return cost(run_batches(batches, config, candidate))
    except UserError:
        if not changes:
            raise
        return 10 * DROP_COST_M  # outside a setting's limits, or the class refuses it
