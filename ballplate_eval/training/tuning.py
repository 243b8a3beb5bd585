"""Tuning a classical controller on a domain with CMA-ES."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # it comments on plotting back ends when imported
    import cma

from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import UserError, unknown
from ballplate_control.settings import Settings
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.benchmark.plan import Plan
from ballplate_eval.benchmark.run import run_batches
from ballplate_eval.runtime.progress import progress
from ballplate_eval.runtime.workers import local_workers

#: The cost of an episode is RMSE + settled RMSE, in metres, or this for a drop.
DROP_COST_M = 0.3
#: Plus this much a rad/s of tilt rate, so that a controller does not buy precision with buzzing.
RATE_COST_M = 0.02
POPULATION = 10


@dataclass(frozen=True)
class Tuned:
    """The better of the start and the search's result, and both costs on fresh episodes."""

    settings: Settings
    cost_before: float
    cost_after: float


def cost(rows: Sequence[Row]) -> float:
    """The mean cost of episodes, in metres."""
    dropped, rmse, settled, rate = (
        np.array([row[key] for row in rows], np.float64)
        for key in ("dropped", "rmse_m", "settled_rmse_m", "tilt_rate_rms")
    )
    kept = rmse + np.nan_to_num(settled + RATE_COST_M * rate)
    return float(np.where(dropped, DROP_COST_M, kept).mean())


def tuned_keys(controller: str) -> tuple[str, ...]:
    """The settings that are searched."""
    tunable = {name: keys for name, entry in CONTROLLERS.items() if (keys := entry.load().tuned)}
    if controller not in tunable:
        raise unknown("controller to tune", controller, tunable)
    return tunable[controller]


def tune(plan: Plan, generations: int) -> Tuned:
    """Search the logarithms of the plan's controller's settings. Each generation has new seeds."""
    name, episodes = plan.controllers[0], plan.options.episodes
    start, keys = plan.config.section(name), tuned_keys(name)
    origin = np.log([max(getattr(start, key), 1e-3) for key in keys])
    random = np.random.default_rng(plan.options.seed)
    options = {"popsize": POPULATION, "verbose": -9, "seed": np.nan}
    search = cma.CMAEvolutionStrategy(
        origin, 0.4, options | {"randn": lambda *n: random.normal(size=n)}
    )

    def changes(point: np.ndarray) -> dict[str, float]:
        return {key: float(f"{value:.3g}") for key, value in zip(keys, np.exp(point), strict=True)}

    with local_workers() as (workers, _), progress(generations + 1) as report:
        for generation in range(generations):
            points = search.ask()
            evaluate = partial(_evaluate, plan, generation * episodes, episodes)
            costs = list(workers.map(evaluate, map(changes, points)))
            search.tell(points, costs)
            report(
                generation + 1,
                f"generation {generation + 1}: median cost {1000 * np.median(costs):.1f} mm",
            )
        found = changes(search.result.xfavorite)
        before, after = workers.map(
            partial(_evaluate, plan, generations * episodes, 5 * episodes), [{}, found]
        )
    return Tuned(start.changed(found) if after < before else start, before, min(before, after))


def _evaluate(plan: Plan, offset: int, episodes: int, changes: dict[str, float]) -> float:
    name = plan.controllers[0]
    try:
        config = plan.config.changed({name: changes})
    except UserError:
        return 10 * DROP_COST_M  # outside a setting's limits
    options = plan.options.model_copy(
        update={"seed": plan.options.seed + offset, "episodes": episodes}
    )
    trial = plan.model_copy(update={"config": config, "options": options})
    return cost(run_batches(trial.batches(name), config))
