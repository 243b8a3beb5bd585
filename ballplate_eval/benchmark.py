"""Running a benchmark in one process, without ROS."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import chain

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.controllers import ControllerError, make_controller
from ballplate_control.policy import Policy
from ballplate_control.references import References
from ballplate_control.residual import ResidualPid
from ballplate_control.waypoints import find_shape
from ballplate_eval.config import Config
from ballplate_eval.loop import Loop
from ballplate_eval.metrics import Row, Trace
from ballplate_eval.plan import Batch, Plan
from ballplate_eval.progress import progress
from ballplate_eval.results import Results, episode_rows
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
    name = batch.controller
    controller = ResidualPid(rig, lanes, policy) if policy else make_controller(name, rig, lanes)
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


def benchmark(out: str, plan: Plan, policies: Mapping[str, Policy]) -> None:
    """Run a plan into a new folder."""
    with ExitStack() as stack:
        measure: Measure = Plant.measure
        if plan.extent.sensing == "camera":
            from ballplate_eval.camera_sensing import camera_sensing

            measure = stack.enter_context(camera_sensing(plan.config.rig()))
        results = Results(out, plan, policies, graph=False)

        def run_batch(batch: Batch) -> Trace:
            policy = policies.get(batch.controller)
            return simulate(batch, plan.config, policy, plan.extent.threads, measure)

        run_plan(results, run_batch)
    results.finish()
