"""Running a sweep in parts, each saved as it finishes, so that it can resume."""

import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from pathlib import Path

from ballplate_control.controllers.policy import Policy
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.errors import UserError
from ballplate_eval.benchmark.csv_rows import to_csv
from ballplate_eval.benchmark.episodes import read_episodes
from ballplate_eval.benchmark.metrics import Row
from ballplate_eval.benchmark.plan import Batch, Plan
from ballplate_eval.benchmark.run import run_batches
from ballplate_eval.benchmark.run_folder import EPISODES, SUMMARY, file_name
from ballplate_eval.benchmark.statistics import summarize
from ballplate_eval.runtime.files import claim_folder, dated_name, replace_file
from ballplate_eval.runtime.progress import progress
from ballplate_eval.sweep.grid import Axis, points
from ballplate_eval.sweep.identity import require_same, sweep_info
from ballplate_eval.sweep.maps import draw_maps
from ballplate_sim.domains import completed

INFO = "sweep.json"


class Sweep:
    """A sweep's folder. Opening it again with the same arguments resumes it."""

    def __init__(
        self, path: Path, plan: Plan, axes: Sequence[Axis], policies: Mapping[str, Policy]
    ) -> None:
        self._path, self._plan, self._axes, self._policies = path, plan, axes, policies
        self._parts, self._failures = path / "parts", dict[str, str]()
        info = sweep_info(plan, axes, policies)
        if (path / INFO).is_file():
            changed = require_same(path / INFO, info)
            if (path / EPISODES).exists() and not self._parts.exists():
                raise UserError(f"the sweep in {path} has finished; choose another --out")
            self._set_aside(changed)
        else:
            claim_folder(path, INFO)
        replace_file(path / INFO, json.dumps(info, indent=1).encode())
        self._parts.mkdir(exist_ok=True)

    def run(self, workers: Executor, width: int) -> None:
        """Run the parts that are missing. ``width`` is how many the workers take at once."""
        # Workers need none of the grid's domains: each batch carries its own draws.
        config = self._plan.config.model_copy(update={"domains": {}})
        running: dict[Future[list[Row]], tuple[Path, Batch]] = {}
        self._done, waiting = 0, self._missing()
        with progress(self._plan.episodes) as report:
            while True:
                for path, batch in islice(waiting, 2 * width - len(running)):
                    policy = self._policies.get(batch.controller)
                    running[workers.submit(run_batches, [batch], config, policy)] = path, batch
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._save(future, *running.pop(future))
                report(self._done, f"{self._done:,} of {self._plan.episodes:,} episodes")

    def finish(self) -> list[Row]:
        """Write the tables and the maps. Gives the summary; raises if a controller failed."""
        names = [name for name in self._plan.controllers if name not in self._failures]
        parts = [path for name in names for path in self._parts_of(name)]
        episodes, grid = [row for path in parts for row in read_episodes(path)], points(self._axes)
        summary = [row | grid[str(row["domain"])] for row in summarize(episodes)]
        if summary:
            replace_file(self._path / EPISODES, to_csv(episodes))
            replace_file(self._path / SUMMARY, to_csv(summary))
            ranges = {
                name: completed(policy.info.ranges) for name, policy in self._policies.items()
            }
            replace_file(self._path / "maps.png", draw_maps(summary, self._axes, ranges))
        if self._failures:
            problems = "\n".join(self._failures.values())
            raise UserError(f"{problems}\nThe other controllers' results are kept in {self._path}")
        shutil.rmtree(self._parts)
        return summary

    def _set_aside(self, controllers: Sequence[str]) -> None:
        """Keep these controllers' parts, but run them again."""
        folder = self._path / f"superseded-{dated_name()}"
        for name in controllers:
            if parts := self._parts_of(name):
                folder.mkdir(exist_ok=True)
                shutil.copy(self._path / INFO, folder)
                for part in parts:
                    part.rename(folder / part.name)
                print(
                    f"This release has changed {name}, so it runs again. "
                    f"Its earlier parts are in {folder}",
                    file=sys.stderr,
                )

    def _parts_of(self, controller: str) -> list[Path]:
        return sorted(self._parts.glob(f"{file_name(controller)}.*.csv"))

    def _missing(self) -> Iterator[tuple[Path, Batch]]:
        for name in self._plan.controllers:
            for index, batch in enumerate(self._plan.batches(name)):
                path = self._parts / f"{file_name(name)}.{index:07}.csv"
                if path.exists():
                    self._done += len(batch.draws)
                elif name not in self._failures:
                    yield path, batch

    def _save(self, future: Future[list[Row]], path: Path, batch: Batch) -> None:
        try:
            replace_file(path, to_csv(future.result()))
        except ControllerError as error:
            self._failures[batch.controller] = str(error)
        self._done += len(batch.draws)
