"""Running benchmarks, sweeps and searches."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ballplate_control.controllers.factory import Blueprint
from ballplate_control.controllers.named import expand
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import INTERRUPTED, UserError
from ballplate_control.requirements import explained_imports, require_ros
from ballplate_eval.api.arguments import (
    GivenController,
    GivenControllers,
    GivenDomains,
    GivenPath,
    Job,
    make_job,
)
from ballplate_eval.api.runs import Run, RunFailed, SweepRun, conclude
from ballplate_eval.benchmark.benchmark_graph import benchmark_graph
from ballplate_eval.benchmark.own_metrics import OwnMetrics, load_metrics
from ballplate_eval.benchmark.request import split
from ballplate_eval.benchmark.results import new_folder
from ballplate_eval.benchmark.run_folder import EPISODES, INFO, RunFolder
from ballplate_eval.config import Config, GivenConfig, with_parameters, write_config
from ballplate_eval.runtime.supervisor import run_graph
from ballplate_eval.sweep.grid import GivenGrid, parse_axes
from ballplate_eval.training_settings import FIRST_TRAINING_SEED


@explained_imports()
def run_benchmark(
    controllers: GivenControllers = ("pid", "residual"),
    domains: GivenDomains = (),
    episodes: int = 30,
    *,
    suite: str = "",
    seed: int = 0,
    reference: GivenPath = "circle",
    config: GivenConfig = None,
    policy: GivenPath | Iterable[GivenPath] = "shipped",
    baseline: str = "",
    metrics: OwnMetrics = (),
    sensing: str = "position",
    signals: bool = True,
    lanes: int = 540,
    threads: int = 0,
    out: GivenPath | None = None,
    graph: bool = False,
    node: str = "",
    network: bool = False,
) -> Run:
    """Compare controllers over seeded episodes, into a new folder with its report.

    The arguments are the flags of ``ballplate benchmark``. A bad one raises ``UserError`` before
    anything is written. If a controller or a metric fails, the others go on, and ``RunFailed`` is
    raised at the end.
    """
    job = make_job(
        controllers,
        config,
        domains,
        episodes=episodes,
        suite=suite,
        seed=seed,
        reference=reference,
        policy=policy,
        baseline=baseline,
        sensing=sensing,
        signals=signals,
        lanes=lanes,
        threads=threads,
        node=node,
        network=network,
    )
    functions, folder = load_metrics(metrics), new_folder(out)
    if functions and not job.plan.signals:
        raise UserError("metrics of your own need the signals; leave them on")
    if job.request.node and not graph:
        raise UserError("--node needs --graph")
    if graph:
        return conclude(Run(_over_the_graph(job, folder)), functions)
    from ballplate_eval.benchmark.run import benchmark

    return conclude(Run(benchmark(folder, job.plan, job.controllers)), functions)


def _over_the_graph(job: Job, folder: Path) -> RunFolder:
    require_ros()
    if job.classes:
        raise UserError(
            f"the nodes cannot import {next(iter(job.classes)).split()[0]}; put it in a module, "
            "and name it as 'module:Class'"
        )
    with tempfile.TemporaryDirectory() as scratch:
        write_config(file := Path(scratch, "config.yaml"), job.plan.config)
        request = replace(job.request, config=str(file), out=str(folder))
        status = run_graph(benchmark_graph(request, report=False), leader="eval_node")
    if status == INTERRUPTED:
        raise KeyboardInterrupt
    if status:
        kept = f". The finished cells are in {folder}" if (folder / INFO).exists() else ""
        raise UserError(f"eval_node failed, for the reason above{kept}")
    return RunFolder.open(folder)


@explained_imports()
def run_sweep(
    grid: GivenGrid,
    controllers: GivenControllers = (),
    domain: str = "standard",
    episodes: int = 30,
    *,
    seed: int = 0,
    reference: GivenPath = "circle",
    config: GivenConfig = None,
    policy: GivenPath | Iterable[GivenPath] = "shipped",
    baseline: str = "",
    out: GivenPath | None = None,
    scheduler: str | None = None,
) -> SweepRun:
    """Run a benchmark at each point of ``{key: values}``, or resume the one in ``out``.

    A key is a domain's, or ``NAME.parameter``. The controllers are by default ``pid`` and those
    that the keys name, or else ``residual``.
    """
    from ballplate_eval.runtime.workers import cluster_workers, local_workers
    from ballplate_eval.sweep.sweeping import Sweeping

    axes = parse_axes(grid)
    named = [axis.controller for axis in axes if axis.controller]
    # Batches of this size are near the fastest, and short enough to spread evenly.
    job = make_job(
        controllers or ["pid", *(named or ["residual"])],
        config,
        domain,
        episodes=episodes,
        seed=seed,
        reference=reference,
        policy=policy,
        baseline=baseline,
        lanes=270,
    )
    folder = new_folder(out, "sweep-")
    sweep = Sweeping(folder, job.plan, axes, job.controllers, job.classes)
    result = SweepRun(sweep.folder, job.classes)
    with sweep.opened():
        with cluster_workers(scheduler) if scheduler else local_workers() as (workers, width):
            sweep.run(workers, width)
        sweep.finish()
        if (folder / EPISODES).exists():
            result.report()
    if sweep.failures:
        raise RunFailed(result, list(sweep.failures.values()))
    return result


@dataclass(frozen=True)
class Tuned:
    """The better of the start and the search's result."""

    name: str
    #: The numbers that were searched.
    parameters: dict[str, int | float]
    #: The controller with them, as ``run_benchmark`` takes it.
    controller: dict[str, Any]
    #: On fresh episodes, in metres.
    cost_before: float
    cost_after: float
    #: The settings with them.
    config: Config


@explained_imports()
def tune(
    controller: GivenController,
    domains: GivenDomains = "full_dr",
    episodes: int = 100,
    *,
    parameters: str | Sequence[str] = (),
    generations: int = 20,
    seed: int = 0,
    reference: GivenPath = "circle",
    config: GivenConfig = None,
) -> Tuned:
    """Search a controller's numbers with CMA-ES, on seeds that no benchmark has by default."""
    from ballplate_eval.training.tuning import search, searched

    if (
        not all(isinstance(each, int) for each in (generations, seed))
        or generations < 1
        or seed < 0
    ):
        raise UserError("generations should be a whole number from 1 up, and seed from 0 up")
    if isinstance(controller, str) and ":" not in controller:
        name = controller
    else:
        name = controller.rpartition(":")[2] if isinstance(controller, str) else "tuned"
    first = FIRST_TRAINING_SEED + seed * 10**9
    job = make_job(
        {name: controller}, config, domains, episodes=episodes, seed=first, reference=reference
    )
    chosen = job.controllers[name]
    start = searched(chosen, split(parameters) if isinstance(parameters, str) else parameters)
    found, before, after = search(job.plan, chosen, start, generations)
    settings = with_parameters(job.plan.config, name, found)
    return Tuned(name, found, _as_given(chosen, settings) | found, before, after, settings)


def _as_given(chosen: Blueprint, config: Config) -> dict[str, Any]:
    own = chosen.parameters if chosen.use in CONTROLLERS else {}
    return {"use": chosen.given or chosen.use, **own, **expand(chosen.name, config.controllers)[1]}
