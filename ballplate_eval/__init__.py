"""Benchmarks, training, reports and the command line."""

from typing import TYPE_CHECKING

from ballplate_control.lazy import lazy_names

if TYPE_CHECKING:
    from ballplate_control.errors import UserError
    from ballplate_eval.api.jobs import run_benchmark, run_sweep, tune
    from ballplate_eval.api.runs import Run, RunFailed, SweepRun, merge_runs, open_run

__all__ = [
    "Run",
    "RunFailed",
    "SweepRun",
    "UserError",
    "merge_runs",
    "open_run",
    "run_benchmark",
    "run_sweep",
    "tune",
]
__getattr__ = lazy_names(
    __name__,
    **dict.fromkeys(("run_benchmark", "run_sweep", "tune"), "api.jobs"),
    **dict.fromkeys(
        ("Run", "RunFailed", "SweepRun", "UserError", "merge_runs", "open_run"), "api.runs"
    ),
)
