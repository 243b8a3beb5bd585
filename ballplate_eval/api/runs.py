"""Finished runs and sweeps, as pandas tables."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from ballplate_control.controllers.factory import Classes
from ballplate_control.errors import UserError, unknown
from ballplate_control.paths import user_path
from ballplate_eval.api.arguments import GivenPath
from ballplate_eval.benchmark.episode_table import episode_table
from ballplate_eval.benchmark.merge import merge
from ballplate_eval.benchmark.own_metrics import OwnMetric, OwnMetrics, add_metrics, load_metrics
from ballplate_eval.benchmark.request import split
from ballplate_eval.benchmark.results import new_folder
from ballplate_eval.benchmark.run_folder import EPISODES, NoSignals, RunFolder
from ballplate_eval.benchmark.statistics import Comparison
from ballplate_eval.benchmark.trace import Replay, Trace
from ballplate_eval.report.markup import to_latex, to_markdown
from ballplate_eval.report.tables import all_rows, print_table, readable
from ballplate_eval.report.verdict import table_note, verdict
from ballplate_eval.runtime.files import locked, require_new
from ballplate_eval.sweep.sweep_folder import SWEEP, SweepFolder


class Outcome(ABC):
    """What runs and sweeps have in common. Each table is a copy, which is yours to change."""

    def __init__(self, folder: RunFolder | SweepFolder) -> None:
        self.path, self._source, self._plan = folder.path, folder, folder.plan

    def __repr__(self) -> str:
        return f"open_run({str(self.path)!r})"

    @cached_property
    def _comparison(self) -> Comparison:
        return self._source.comparison()

    @property
    def baseline(self) -> str:
        """The controller that paired differences are taken from."""
        return self._plan.baseline_name

    @property
    def episodes(self) -> pd.DataFrame:
        """A row for each episode."""
        return self._comparison.episodes.copy()

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each domain and controller."""
        return self._comparison.summary.copy()

    @property
    def overall(self) -> pd.DataFrame:
        """A row for each controller, over all domains and over each whole suite among them."""
        return self._comparison.overall.copy()

    @property
    def verdict(self) -> str:
        """The report's first sentence."""
        return verdict(self._comparison)

    def table(self, rows: pd.DataFrame | None = None) -> pd.DataFrame:
        """Rows of ``overall`` or ``summary`` as text; by default all of both."""
        return readable(self._comparison, all_rows(self._comparison) if rows is None else rows)

    def to_latex(self, rows: pd.DataFrame | None = None) -> str:
        """The same for a paper. It needs the packages booktabs and graphicx."""
        return to_latex(self.table(rows), table_note(self._comparison))

    def to_markdown(self, rows: pd.DataFrame | None = None) -> str:
        """The same as Markdown."""
        return to_markdown(self.table(rows), table_note(self._comparison))

    @abstractmethod
    def episode(self, domain: str, controller: str, seed: int) -> pd.DataFrame:
        """A row for each tick up to any drop, with every signal."""

    def report(self) -> Path:
        """Write the tables, the figures and the page again. Gives the page."""
        with locked(self.path):
            self._reload()
            self._write_report()
            self._source.save_info()
        return self.path / "report.html"

    def replay(
        self,
        out: GivenPath,
        domain: str = "",
        seed: int | None = None,
        controllers: str | Iterable[str] = (),
        seconds: float = math.inf,
    ) -> Path:
        """Write an episode to a new video, GIF or PNG. By default the first, of all controllers."""
        from ballplate_eval.report.replay_video import check_kind, render

        require_new(path := user_path(out))
        check_kind(path)
        render(self.replay_of(domain, seed, controllers), path, seconds)
        return path

    def replay_of(self, domain: str, seed: int | None, controllers: str | Iterable[str]) -> Replay:
        """What :meth:`replay` shows."""
        domain, seed = (
            domain or self._plan.domains[0],
            self._plan.seeds[0] if seed is None else seed,
        )
        self._plan.check_episode(domain, seed)
        if not (present := self._present(domain)):
            raise UserError(f"the run ended before it reached {domain}")
        names = split(controllers) if isinstance(controllers, str) else list(controllers)
        for name in names:
            if name not in present:
                raise unknown("controller", name, present)
        traces = {name: self._trace(domain, name, seed) for name in names or present}
        return Replay(self._plan.config, domain, seed, traces)

    def show(self) -> None:
        """Print the table, the verdict and the report's path."""
        rows = self.overall if isinstance(self, SweepRun) else all_rows(self._comparison)
        first = len(self._comparison.overall)
        print_table(self.table(pd.concat([rows[first:], rows[:first]])))
        print(f"\n{self.verdict}\nReport: {self.path / 'report.html'}")

    def _reload(self) -> None:
        """Another command may have added to the folder since it was opened."""
        vars(self).pop("_comparison", None)

    def _present(self, domain: str) -> list[str]:
        table = self._comparison.episodes
        return list(table["controller"][table["domain"] == domain].unique())

    @abstractmethod
    def _trace(self, domain: str, controller: str, seed: int) -> Trace: ...

    @abstractmethod
    def _write_report(self) -> None: ...


class Run(Outcome):
    """A benchmark's folder, or a trial's."""

    def __init__(self, folder: RunFolder) -> None:
        super().__init__(folder)
        self.folder = folder

    def episode(self, domain: str, controller: str, seed: int) -> pd.DataFrame:
        """A row for each tick up to any drop, with every signal at full precision."""
        try:
            trace = self.folder.signals(domain, controller, seed)
        except NoSignals as problem:
            warnings.warn(
                f"{problem}. These are the ball, reference and tilt, at half precision",
                stacklevel=2,
            )
            trace = self._trace(domain, controller, seed)
        return episode_table(trace, self._plan.config.control.dt)

    def add_metrics(self, metrics: OwnMetrics) -> "Run":
        """Compute these for every episode, add them to the folder, and write the report again."""
        return conclude(self, load_metrics(metrics, self.folder.info.metrics), failures=False)

    def _reload(self) -> None:
        super()._reload()
        self.folder.reload()

    def _trace(self, domain: str, controller: str, seed: int) -> Trace:
        exact = self.folder.signals_path(domain, controller).exists()
        return (self.folder.signals if exact else self.folder.trace)(domain, controller, seed)

    def _write_report(self) -> None:
        from ballplate_eval.report.run_report import write_run_report

        write_run_report(self.folder, self._comparison)


class SweepRun(Outcome):
    """A sweep's folder. Its domains are the points of its grid."""

    def __init__(self, folder: SweepFolder, classes: Classes | None = None) -> None:
        super().__init__(folder)
        self.folder, self._classes = folder, classes or {}

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each point and controller, with a column for each axis."""
        return self.folder.with_axes(self._comparison.summary)

    def episode(self, domain: str, controller: str, seed: int) -> pd.DataFrame:
        """A sweep keeps no signals, so the episode is run again, and checked against its row."""
        return episode_table(self._trace(domain, controller, seed), self._plan.config.control.dt)

    def _trace(self, domain: str, controller: str, seed: int) -> Trace:
        stored = self._comparison.episodes
        return self.folder.simulate(domain, controller, seed, stored, self._classes)

    def _write_report(self) -> None:
        from ballplate_eval.sweep.sweep_report import write_sweep_report

        write_sweep_report(self.folder, self._comparison)


class RunFailed(UserError):
    """A controller or a metric failed. ``run`` holds all the other results."""

    def __init__(self, run: Outcome, problems: Sequence[str]) -> None:
        super().__init__("\n".join([*problems, f"The finished results are kept in {run.path}"]))
        self.run = run


def open_run(folder: GivenPath, baseline: str = "") -> Run | SweepRun:
    """The results in a benchmark's, a trial's or a sweep's folder."""
    path = user_path(folder)
    source = SweepFolder.open(path) if (path / SWEEP).exists() else RunFolder.open(path)
    source.plan.set_baseline(baseline)
    return SweepRun(source) if isinstance(source, SweepFolder) else Run(source)


def merge_runs(*runs: Run | GivenPath, out: GivenPath | None = None, baseline: str = "") -> Run:
    """A new run with the controllers of all these, which must have the same episodes."""
    opened = [each if isinstance(each, Outcome) else open_run(each) for each in runs]
    folders = [each.folder for each in opened if isinstance(each, Run)]
    if len(folders) < max(len(runs), 2):
        raise UserError("give two or more benchmarks' folders; sweeps cannot be merged")
    merged = Run(merge(folders, new_folder(out, "merged-"), baseline))
    merged.report()
    return merged


def conclude(run: Run, metrics: Mapping[str, OwnMetric], failures: bool = True) -> Run:
    """Add the metrics and report the finished cells. Then raise if anything has failed."""
    problems = list(run.folder.info.failures.values()) if failures else []
    if (run.path / EPISODES).exists() or not problems:
        with locked(run.path):
            problems += add_metrics(run.folder, metrics)
            run.report()
    if problems:
        raise RunFailed(run, problems)
    return run


def shown(job: Callable[[], Outcome]) -> None:
    """For a command: do the job and print its results, also those that a failure leaves."""
    try:
        job().show()
    except RunFailed as failure:
        if (failure.run.path / EPISODES).exists():
            failure.run.show()
        raise
