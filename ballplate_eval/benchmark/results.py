"""Writing a benchmark's folder as its batches finish."""

import platform
from datetime import datetime
from importlib.metadata import version
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.paths import user_path
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.csv_files import to_csv
from ballplate_eval.benchmark.episodes import episode_rows
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.benchmark.plan import Batch, Blueprints, Plan
from ballplate_eval.benchmark.run_folder import (
    EPISODES,
    REFERENCE,
    SIGNAL_TYPE,
    TRACE_TYPE,
    TRACED,
    RunFolder,
    RunInfo,
    controller_files,
)
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.runtime.files import (
    append_whole,
    beginning,
    dated_name,
    replace_file,
    uninterrupted,
)


def new_folder(out: str | PathLike[str] | None, kind: str = "") -> Path:
    """The folder that the user named, or one named after the time."""
    return user_path(out or f"results/{kind}{dated_name()}")


def keep_inputs(folder: Path, plan: Plan, controllers: Blueprints) -> None:
    """Copy the policies, the source of users' controllers, and the waypoints."""
    files = (
        {}
        if plan.reference in SHAPES
        else {folder / REFERENCE: user_path(plan.reference).read_bytes()}
    )
    for chosen in controllers.values():
        files |= controller_files(folder, chosen)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)


def provenance() -> dict[str, str]:
    """The versions that results depend on."""
    names = ["ballplate", *(["mujoco"] if find_spec("mujoco") else []), "numpy"]
    packages = {name: version(name) for name in names}
    return packages | {"python": platform.python_version()}


class Results(RunFolder):
    """At every moment the folder holds whole cells, and says whether the run has finished."""

    def __init__(self, path: Path, plan: Plan, controllers: Blueprints, graph: bool) -> None:
        info = RunInfo(
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            graph=graph,
            versions=provenance(),
            controllers={name: each.description() for name, each in controllers.items()},
            plan=plan,
        )
        super().__init__(path, info)
        #: Episodes so far.
        self.done = 0
        self._cell: list[Row] = []
        with beginning(path):
            for name in ("traces", "signals") if plan.signals else ("traces",):
                (path / name).mkdir()
            keep_inputs(path, plan, controllers)
            self.save_info()

    def add(self, batch: Batch, trace: Trace) -> None:
        """Store a batch. Batches must come in the plan's order."""
        name = batch.controller
        if batch.example:
            replace_file(
                self.trace_path(None, name),
                _by_lane(trace)[:, :TRACED].astype(TRACE_TYPE).tobytes(),
            )
            return
        rows = episode_rows(batch, trace, self.plan.config)
        with uninterrupted():
            for domain, lanes in batch.cells():
                signals = _by_lane(trace[:, lanes])
                append_whole(
                    self.trace_path(domain, name), signals[:, :TRACED].astype(TRACE_TYPE).tobytes()
                )
                if self.plan.signals:
                    append_whole(self.signals_path(domain, name), signals.tobytes())
                self._cell += rows[lanes]
                if len(self._cell) == self.plan.options.episodes:
                    path = self.path / EPISODES
                    append_whole(path, to_csv(pd.DataFrame(self._cell), header=not path.exists()))
                    self._cell = []
        self.done += len(rows)

    def fail(self, controller: str, error: ControllerError) -> None:
        """Note that a controller failed. Its finished cells stay."""
        self.info.failures[controller], self._cell = str(error), []
        self.save_info()

    def finish(self) -> None:
        """Mark the run as finished, unless a controller failed."""
        self.info.finished = not self.info.failures
        self.save_info()


def _by_lane(trace: Trace) -> np.ndarray:
    """``(lanes, signals, ticks, 2)``."""
    return np.stack([each.swapaxes(0, 1) for each in trace.arrays()], axis=1, dtype=SIGNAL_TYPE)
