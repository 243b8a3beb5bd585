"""Writing a benchmark's folder as its batches finish."""

import platform
import shutil
from collections.abc import Mapping
from datetime import datetime
from importlib.metadata import version
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np

from ballplate_control.controllers.policy import Policy
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.errors import UserError
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.csv_rows import to_csv
from ballplate_eval.benchmark.episodes import episode_rows
from ballplate_eval.benchmark.metrics import Row, Trace
from ballplate_eval.benchmark.plan import Batch, Plan
from ballplate_eval.benchmark.run_folder import EPISODES, INFO, TRACE_TYPE, RunFolder, RunInfo
from ballplate_eval.runtime.files import claim_folder, dated_name, replace_file, uninterrupted


def provenance() -> dict[str, str]:
    """The versions that results depend on."""
    names = ["ballplate", *(["mujoco"] if find_spec("mujoco") else []), "numpy"]
    packages = {name: version(name) for name in names}
    return packages | {"python": platform.python_version()}


class Results(RunFolder):
    """At every moment the folder holds whole cells, and says whether the run has finished."""

    def __init__(self, out: str, plan: Plan, policies: Mapping[str, Policy], graph: bool) -> None:
        path = Path(out or f"results/{dated_name()}").expanduser()
        started = datetime.now().astimezone().isoformat(timespec="seconds")
        super().__init__(
            path, RunInfo(started=started, graph=graph, versions=provenance(), plan=plan)
        )
        #: Episodes so far.
        self.done = 0
        self._cell: list[Row] = []
        with uninterrupted():
            claim_folder(path, INFO)
            self._save_info()
        (path / "traces").mkdir()
        for name, policy in policies.items():
            self.policy_path(name).parent.mkdir(exist_ok=True)
            self.policy_path(name).write_bytes(policy.to_bytes())
        if plan.reference not in SHAPES:
            shutil.copyfile(plan.reference, path / "reference.csv")

    def add(self, batch: Batch, trace: Trace) -> None:
        """Store a batch. Batches must come in the plan's order."""
        lanes = np.array([trace.ball, trace.reference, trace.tilt], TRACE_TYPE).transpose(
            2, 0, 1, 3
        )
        if batch.example:
            replace_file(self.trace_path(None, batch.controller), lanes.tobytes())
            return
        rows = episode_rows(batch, trace, self.plan.config)
        with uninterrupted():
            for domain, group in groupby(range(len(rows)), batch.domains.__getitem__):
                indices = list(group)
                _append(self.trace_path(domain, batch.controller), lanes[indices].tobytes())
                self._cell += [rows[index] for index in indices]
                if len(self._cell) == self.plan.options.episodes:
                    path = self.path / EPISODES
                    _append(path, to_csv(self._cell, header=not path.exists()))
                    self._cell = []
        self.done += len(rows)

    def fail(self, controller: str, error: ControllerError) -> None:
        """Note that a controller failed. Its finished cells stay."""
        self.info.failures[controller], self._cell = str(error), []
        self._save_info()

    def finish(self) -> None:
        """Mark the run as finished, or raise if a controller failed."""
        if self.info.failures:
            problems = "\n".join(self.info.failures.values())
            raise UserError(f"{problems}\nThe finished cells are kept in {self.path}")
        self.info.finished = True
        self._save_info()

    def _save_info(self) -> None:
        replace_file(self.path / INFO, self.info.model_dump_json(indent=1, by_alias=True).encode())


def _append(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(content)
