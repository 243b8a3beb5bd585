"""Running a large benchmark's batches ahead of their turn, in a process a core."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from itertools import islice

from ballplate_control.controllers.factory import Blueprint
from ballplate_eval.benchmark.plan import Batch, Blueprints, Plan
from ballplate_eval.benchmark.simulating import simulate
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.config import Config
from ballplate_eval.runtime.workers import local_workers
from ballplate_sim.world import available_cores

#: With fewer ticks than this over all episodes, starting the workers costs more than they save.
WORTHWHILE_TICKS = {"position": 600_000, "camera": 1_000}
#: Batches are small enough to keep all workers busy to the end, and large enough for NumPy.
LANES = 270


class Spread:
    """Call :meth:`take` with the batches of ``plan.work(name, most)`` for each of ``names``."""

    def __init__(self, plan: Plan, controllers: Blueprints, workers: Executor | None) -> None:
        self.names, self.most = list(controllers), LANES if workers else plan.options.lanes
        self._running: deque[tuple[str, Future[Trace]]] = deque()
        self._jobs = (
            (name, workers.submit(_simulate, batch, plan.config, chosen, plan.options.sensing))
            for name, chosen in controllers.items()
            for batch in plan.work(name, self.most)
            if workers
        )

    def take(self, batch: Batch) -> Trace:
        """Wait for it. What is left of a controller that has failed is passed over."""
        while True:
            self._running.extend(islice(self._jobs, 2 * available_cores() - len(self._running)))
            name, trace = self._running.popleft()
            if name == batch.controller:
                return trace.result()


@contextmanager
def spreading(plan: Plan, controllers: Blueprints) -> Iterator[Spread]:
    """A user's class stays in this process, with its breakpoints. So does all with ``threads``."""
    ours = {name: chosen for name, chosen in controllers.items() if chosen.is_built_in}
    ticks = len(ours) * len(plan.domains) * len(plan.seeds) * plan.config.episode.ticks
    small = ticks < WORTHWHILE_TICKS[plan.options.sensing]
    if small or plan.options.threads or available_cores() == 1:
        yield Spread(plan, {}, None)
    else:
        with local_workers() as (workers, _):
            yield Spread(plan, ours, workers)


def _simulate(batch: Batch, config: Config, chosen: Blueprint, sensing: str) -> Trace:
    if sensing == "position":
        return simulate(batch, config, chosen, threads=1)
    from ballplate_eval.benchmark.camera_sensing import camera_sensing

    with camera_sensing(config.rig()) as measure:
        return simulate(batch, config, chosen, 1, measure)
