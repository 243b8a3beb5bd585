"""Running a sweep in parts, each saved as it finishes, so that it can resume."""

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from ballplate_control.controllers.factory import Classes
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.errors import UserError
from ballplate_eval.benchmark.csv_files import read_episodes, to_csv
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.benchmark.plan import Batch, Blueprints, Plan
from ballplate_eval.benchmark.results import keep_inputs
from ballplate_eval.benchmark.run_folder import EPISODES, file_name, source_copy
from ballplate_eval.benchmark.simulating import run_batches
from ballplate_eval.runtime.files import dated_name, locked, replace_file, require_empty
from ballplate_eval.runtime.progress import progress
from ballplate_eval.sweep.grid import Axis, as_run, grid_plan
from ballplate_eval.sweep.identity import require_same, sweep_info
from ballplate_eval.sweep.sweep_folder import SWEEP, SweepFolder
from ballplate_eval.sweep.variants import Variant, variants
from ballplate_sim.actuator import delay_run

Part = tuple[Path, Batch, Variant]


class Sweeping:
    """A sweep that is being run. Starting it again with the same arguments resumes it."""

    def __init__(
        self,
        path: Path,
        plan: Plan,
        axes: Sequence[Axis],
        controllers: Blueprints,
        classes: Classes,
    ) -> None:
        """``plan`` has the one domain that the grid is around."""
        stored, control = _stored(path), plan.config.control
        axes = as_run(axes, control)
        if stored and as_run(stored.axes, control) == axes:
            axes = stored.axes  # an earlier release named its points before it rounded them
        self._path, self._parts, self._plan = path, path / "parts", grid_plan(plan, axes)
        self._variants = variants(self._plan, axes, controllers, classes)
        self.folder = SweepFolder(
            path, sweep_info(self._plan, axes, controllers), self._plan, list(axes)
        )
        #: What went wrong with each controller that failed.
        self.failures: dict[str, str] = {}
        self._controllers = controllers

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Take the folder. The parts stay until the block has ended with no failure."""
        if not (self._path / SWEEP).exists():
            require_empty(self._path)
        with locked(self._path):
            if stored := _stored(self._path):
                changed = require_same(stored, self.folder, self._controllers)
                if (self._path / EPISODES).exists() and not self._parts.exists():
                    raise UserError(f"the sweep in {self._path} has finished; choose another --out")
                self._set_aside(changed)
            else:
                (self._path / SWEEP).unlink(missing_ok=True)
                require_empty(self._path)
            self.folder.save_info()
            self._parts.mkdir(exist_ok=True)
            keep_inputs(self._path, self._plan, self._controllers)
            yield
            if not self.failures:
                shutil.rmtree(self._parts)

    def run(self, workers: Executor, width: int) -> None:
        """Run the parts that are missing. ``width`` is how many the workers take at once."""
        points = sum(len(each.points) for own in self._variants.values() for each in own)
        running: dict[Future[list[Row]], tuple[Path, Batch]] = {}
        self._done, total, waiting = 0, points * self._plan.options.episodes, self._missing()
        with progress(total) as report:
            while True:
                for path, batch, each in islice(waiting, 2 * width - len(running)):
                    job = workers.submit(run_batches, [batch], each.config, each.chosen)
                    running[job] = path, batch
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._save(future, *running.pop(future))
                report(self._done, f"{self._done:,} of {total:,} episodes")

    def finish(self) -> None:
        """Join the parts into ``episodes.csv``."""
        if tables := [self._table(name) for name in self._variants if name not in self.failures]:
            table = self.folder.with_axes(pd.concat(tables, ignore_index=True))
            table["delay_s"] = table["delay_s"].map(
                partial(delay_run, control=self._plan.config.control)
            )
            replace_file(self._path / EPISODES, to_csv(table))

    def _table(self, controller: str) -> pd.DataFrame:
        run = pd.concat(map(read_episodes, self._parts_of(controller)), ignore_index=True)
        rows = run.groupby("domain").indices
        source = {
            label: rows[first]
            for variant in self._variants[controller]
            for first, labels in variant.points.items()
            for label in labels
        }
        table = run.iloc[[row for label in self._plan.domains for row in source[label]]]
        return table.assign(domain=[label for label in self._plan.domains for _ in source[label]])

    def _set_aside(self, changed: Mapping[str, str]) -> None:
        """Keep these controllers' parts and source, but run them again."""
        folder = self._path / f"superseded-{dated_name()}"
        for name, reason in changed.items():
            if parts := self._parts_of(name):
                folder.mkdir(exist_ok=True)
                shutil.copy(self._path / SWEEP, folder)
                for path in (self._path / EPISODES, source_copy(self._path, name), *parts):
                    if path.exists():
                        path.rename(folder / path.name)
                print(
                    f"{reason}, so it runs again. Its earlier parts are in {folder}",
                    file=sys.stderr,
                )

    def _parts_of(self, controller: str) -> list[Path]:
        return sorted(self._parts.glob(f"{file_name(controller)}.*.csv"))

    def _missing(self) -> Iterator[Part]:
        for name, own in self._variants.items():
            batches = (
                (batch, each)
                for each in own
                for batch in self._plan.model_copy(update={"domains": list(each.points)}).batches(
                    name
                )
            )
            for index, (batch, each) in enumerate(batches):
                path = self._parts / f"{file_name(name)}.{index:07}.csv"
                if path.exists():
                    self._done += len(batch.draws)
                elif name not in self.failures:
                    yield path, batch, each

    def _save(self, future: Future[list[Row]], path: Path, batch: Batch) -> None:
        try:
            replace_file(path, to_csv(pd.DataFrame(future.result())))
        except ControllerError as error:
            self.failures[batch.controller] = str(error)
        self._done += len(batch.draws)


def _stored(path: Path) -> SweepFolder | None:
    """On a full disk, release 0.1 could leave an empty file and nothing else."""
    return (
        SweepFolder.open(path)
        if (path / SWEEP).is_file() and (path / SWEEP).stat().st_size
        else None
    )
