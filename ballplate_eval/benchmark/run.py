"""Running a benchmark in one process, without ROS."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import chain

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.controllers.factory import make_controller
from ballplate_control.controllers.policy import Policy
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import References
from ballplate_eval.benchmark.episodes import episode_rows
from ballplate_eval.benchmark.loop import Loop
from ballplate_eval.benchmark.metrics import Row, Trace
from ballplate_eval.benchmark.plan import Batch, Plan
from ballplate_eval.benchmark.results import Results
from ballplate_eval.config import Config
from ballplate_eval.runtime.progress import progress
from ballplate_sim.plant import Plant

Measure = Callable[[Plant], Array]


def simulate(
    batch: Batch,
    config: Config,
    policy: Policy | None = None,
    threads: int = 0,
    measure: Measure = Plant.measure,
) -> Trace:
    """Run a batch. A residual's batch comes with its ``policy``."""
    rig, lanes, ticks = config.rig(), len(batch.draws), config.episode.ticks
    controller = make_controller(batch.controller, rig, lanes, policy)
    plant = Plant(rig, batch.draws, ticks, threads=threads)
    loop = Loop(
        rig, plant, References([find_shape(batch.reference, rig.plate)], batch.seeds), measure
    )
    record = np.empty((3, ticks, lanes, 2))
    for index in range(ticks):
        tick = loop.sense()
        record[:, index] = plant.world.ball, tick.reference.position[:, 0], tick.tilt
        plant.step(controller.step(tick))
    return Trace(*record)


def run_batches(
    batches: Iterable[Batch], config: Config, policy: Policy | None = None
) -> list[Row]:
    """The rows of some batches, on one thread: the job of one worker among several."""
    return [row for b in batches for row in episode_rows(b, simulate(b, config, policy, 1), config)]


def run_plan(results: Results, run_batch: Callable[[Batch], Trace], by_cell: bool = False) -> None:
    """Run every batch of the plan with ``run_batch``. A controller that fails is left behind."""
    plan = results.plan
    with progress(plan.episodes) as report:
        for name in plan.controllers:
            try:
                for batch in chain(plan.batches(name, by_cell), [plan.example(name)]):
                    report(results.done, f"{name} in {batch.domains[0]}")
                    results.add(batch, run_batch(batch))
            except ControllerError as error:
                results.fail(name, error)


def benchmark(out: str, plan: Plan, policies: Mapping[str, Policy]) -> Results:
    """Run a plan into a new folder, which is still to be reported and finished."""
    with ExitStack() as stack:
        measure: Measure = Plant.measure
        if plan.options.sensing == "camera":
            from ballplate_eval.benchmark.camera_sensing import camera_sensing

            measure = stack.enter_context(camera_sensing(plan.config.rig()))
        results = Results(out, plan, policies, graph=False)

        def run_batch(batch: Batch) -> Trace:
            policy = policies.get(batch.controller)
            return simulate(batch, plan.config, policy, plan.options.threads, measure)

        run_plan(results, run_batch)
    return results
