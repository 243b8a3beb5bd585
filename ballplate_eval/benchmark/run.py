"""Running a benchmark without ROS."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ballplate_control.controllers.user_class import ControllerError
from ballplate_eval.benchmark.plan import Batch, Blueprints, Plan
from ballplate_eval.benchmark.results import Results
from ballplate_eval.benchmark.simulating import Measure, simulate
from ballplate_eval.benchmark.spreading import spreading
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.runtime.files import locked
from ballplate_eval.runtime.progress import progress
from ballplate_sim.plant import Plant


def run_plan(results: Results, run_batch: Callable[[Batch], Trace], most: int) -> None:
    """Run the plan with ``run_batch``, at ``most`` so many episodes at once.

    A controller that fails is left behind.
    """
    plan = results.plan
    with locked(results.path), progress(plan.episodes) as report:
        for name in plan.controllers:
            try:
                for batch in plan.work(name, most):
                    report(results.done, f"{name} in {batch.domains[0]}")
                    trace = run_batch(batch)
                    if plan.options.sensing == "camera" and np.isnan(trace.measured).all():
                        from ballplate_eval.benchmark.camera_sensing import never_seen

                        raise never_seen(plan.config, batch)
                    results.add(batch, trace)
            except ControllerError as error:
                results.fail(name, error)
        results.finish()


def benchmark(out: Path, plan: Plan, controllers: Blueprints) -> Results:
    """Run a plan into a new folder, which is still to be reported."""
    with ExitStack() as stack:
        measure: Measure = Plant.measure
        if plan.options.sensing == "camera":
            from ballplate_eval.benchmark.camera_sensing import camera_sensing

            measure = stack.enter_context(camera_sensing(plan.config.rig()))
        results = Results(out, plan, controllers, graph=False)
        spread = stack.enter_context(spreading(plan, controllers))

        def run_batch(batch: Batch) -> Trace:
            chosen = controllers[batch.controller]
            if batch.controller in spread.names:
                return spread.take(batch)
            return simulate(batch, plan.config, chosen, plan.options.threads, measure)

        run_plan(results, run_batch, spread.most)
    return results
