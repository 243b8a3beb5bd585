"""Simulating batches of episodes in this process. It is all that a worker needs."""

from collections.abc import Callable, Iterable

import numpy as np

from ballplate_control.arrays import Array, limit_norm
from ballplate_control.controllers.factory import Blueprint
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import References
from ballplate_eval.benchmark.episodes import episode_rows
from ballplate_eval.benchmark.loop import Loop
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.benchmark.plan import Batch, Blueprints, Plan
from ballplate_eval.benchmark.trace import SIGNALS, Replay, Trace
from ballplate_eval.config import Config
from ballplate_sim.plant import Plant

Measure = Callable[[Plant], Array]


def simulate(
    batch: Batch,
    config: Config,
    chosen: Blueprint,
    threads: int = 0,
    measure: Measure = Plant.measure,
) -> Trace:
    """Run a batch in this process."""
    rig, lanes, ticks = config.rig(), len(batch.draws), config.episode.ticks
    plant = Plant(rig, batch.draws, ticks, threads=threads)
    references = References(find_shape(batch.reference, rig.plate), batch.seeds)
    loop, record = Loop(rig, plant, references, measure), np.empty((len(SIGNALS), ticks, lanes, 2))
    try:
        controller = chosen.make(rig, lanes)
        for index in range(ticks):
            tick = loop.sense()
            truth = plant.world.ball, tick.reference.position[:, 0], tick.tilt
            command = controller.step(tick)
            record[:, index] = *truth, tick.measured, tick.position, tick.velocity, command
            plant.step(command)
    except ControllerError as error:
        raise error.of(chosen.name) from None
    record[-1] = limit_norm(record[-1], rig.control.tilt_limit_rad)
    return Trace(*record)


def run_batches(batches: Iterable[Batch], config: Config, chosen: Blueprint) -> list[Row]:
    """The rows of some batches, on one thread: the job of one worker among several."""
    return [row for b in batches for row in episode_rows(b, simulate(b, config, chosen, 1), config)]


def first_episode(plan: Plan, controllers: Blueprints) -> Replay:
    """A plan's first episode, of each controller."""
    traces = {
        name: simulate(next(plan.batches(name, most=1)), plan.config, chosen)
        for name, chosen in controllers.items()
    }
    return Replay(plan.config, plan.domains[0], plan.seeds[0], traces)
