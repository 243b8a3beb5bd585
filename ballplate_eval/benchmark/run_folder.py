"""A benchmark's folder, as it is read."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from ballplate_control.controllers.factory import Blueprint
from ballplate_control.controllers.registry import built_in
from ballplate_control.errors import UserError, unknown
from ballplate_control.settings import Versioned
from ballplate_eval.benchmark.csv_files import read_episodes
from ballplate_eval.benchmark.plan import Plan
from ballplate_eval.benchmark.statistics import Comparison
from ballplate_eval.benchmark.trace import SIGNALS, Trace
from ballplate_eval.runtime.files import replace_file

FORMAT_VERSION = 1
INFO, EPISODES, REFERENCE = "run.json", "episodes.csv", "reference.csv"
#: Traces are for pictures. Half precision, 0.1 mm at the plate's edge, is enough for those.
TRACE_TYPE, SIGNAL_TYPE = np.dtype("<f2"), np.dtype("<f8")
#: A trace's file holds so many of the signals.
TRACED = 3


class NoSignals(UserError):
    """A finished cell has only its traces."""


class RunInfo(BaseModel):
    """The content of ``run.json``."""

    format_version: int = FORMAT_VERSION
    finished: bool = False
    started: str
    graph: bool
    versions: dict[str, str]
    #: What went wrong with each controller that failed.
    failures: dict[str, str] = {}
    #: What a trial on a rig says of its figures; None for a simulated run.
    trial_notes: list[str] | None = None
    #: The runs that it was merged from.
    merged: list[str] = []
    #: The columns of a user's own metrics.
    metrics: list[str] = []
    #: What each controller was.
    controllers: dict[str, dict[str, Any]] = {}
    plan: Plan


def file_name(name: str) -> str:
    """A harmless file name for a user's text. Different texts get different names."""
    if re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)*", name):
        return name
    return (
        f"{re.sub(r'[^A-Za-z0-9]', '_', name)[:60]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    )


def cell_name(domain: str, controller: str) -> str:
    """The name of a cell's bag and trace file."""
    return f"{file_name(domain)}__{file_name(controller)}"


def policy_copy(folder: Path, controller: str) -> Path:
    """Where results keep a residual's policy."""
    return folder / "policies" / f"{file_name(controller)}.npz"


def source_copy(folder: Path, controller: str) -> Path:
    """Where results keep the source of a user's controller."""
    return folder / "sources" / file_name(controller)


def controller_files(folder: Path, chosen: Blueprint) -> dict[Path, bytes]:
    """The copies that results keep of a controller's files. Its base's lie in ``base/``."""
    files = {policy_copy(folder, chosen.name): chosen.policy.to_bytes()} if chosen.policy else {}
    place = source_copy(folder, chosen.name)
    files |= {place / name: data for name, data in chosen.sources.items()}
    while base := chosen.base:
        chosen, place = base, place / "base"
        files |= {place / name: data for name, data in base.sources.items()}
        files |= {place / "policy.npz": base.policy.to_bytes()} if base.policy else {}
    return files


class RunFolder:
    """Where a run keeps each thing."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        self.path, self.info, self.plan = path, info, info.plan

    @staticmethod
    def open(path: Path) -> "RunFolder":
        """Read an existing run."""
        try:
            text = (path / INFO).read_bytes()
            version = Versioned.model_validate_json(text).format_version
            if version > FORMAT_VERSION:
                raise UserError(f"{path} has run format {version}; upgrade ballplate to read it")
            return RunFolder(path, RunInfo.model_validate_json(text))
        except OSError as error:
            raise UserError(
                f"{path} is not a benchmark's folder: {INFO}: {error.strerror}"
            ) from None
        except ValidationError as error:
            raise UserError(f"{path / INFO} is damaged: {error.errors()[0]['msg']}") from None

    def reload(self) -> None:
        """Read ``run.json`` again, but keep the plan, whose baseline may have been changed."""
        self.info = RunFolder.open(self.path).info.model_copy(update={"plan": self.plan})

    def save_info(self) -> None:
        """Write ``run.json``."""
        replace_file(self.path / INFO, self.info.model_dump_json(indent=1, by_alias=True).encode())

    @property
    def baseline(self) -> str:
        """What paired differences are taken from."""
        return self.plan.baseline_name

    def read_episodes(self) -> pd.DataFrame:
        """The table of ``episodes.csv``."""
        path = self.path / EPISODES
        # Release 0.1 could tear the last cell of a run that filled the disk.
        cell = 0 if self.info.finished else self.plan.options.episodes
        if not path.exists() or (table := read_episodes(path, cell)).empty:
            raise UserError(f"{self.path} holds no finished cell")
        return table

    def comparison(self) -> Comparison:
        """The episodes, in the plan's order. A trial's overall rows are those of the rig."""
        table = self.read_episodes()
        for column, names in (("controller", self.plan.controllers), ("domain", self.plan.domains)):
            order = {name: index for index, name in enumerate(names)}
            table = table.iloc[table[column].map(order).argsort(kind="stable")]
        if table.groupby(["domain", "controller"]).size().nunique() > 1:
            raise UserError(f"{self.path / EPISODES} is damaged: its cells differ in size")
        metrics = [name for name in self.info.metrics if name in table]
        on_rig = self.plan.domains[:1] if self.info.trial_notes else ()
        return Comparison(table.reset_index(drop=True), self.baseline, metrics, on_rig)

    def description(self, controller: str) -> dict[str, Any]:
        """What a controller was. Of a run that does not say, the settings tell."""
        use = built_in(controller)
        parameters = self.plan.config.section(use).model_dump() if use else {}
        implied = {"use": use or controller, "parameters": parameters}
        return self.info.controllers.get(controller, implied)

    def reference_hash(self) -> str:
        """The start of the waypoint file's SHA-256."""
        return hashlib.sha256((self.path / REFERENCE).read_bytes()).hexdigest()[:8]

    def bag_path(self, domain: str, controller: str) -> Path:
        """A cell's bag."""
        return self.path / "bags" / cell_name(domain, controller)

    def trace_path(self, domain: str | None, controller: str) -> Path:
        """A cell's traces, or without a domain the controller's example."""
        name = cell_name(domain, controller) if domain else f"example-{file_name(controller)}"
        return self.path / "traces" / f"{name}.f16"

    def signals_path(self, domain: str, controller: str) -> Path:
        """A cell's signals."""
        return self.path / "signals" / f"{cell_name(domain, controller)}.f64"

    def files_of(self, controller: str) -> list[Path]:
        """Each file or folder that a controller may have, but for its bags."""
        domains = sorted(self.plan.domains)
        return [
            policy_copy(self.path, controller),
            source_copy(self.path, controller),
            *(self.trace_path(domain, controller) for domain in (None, *domains)),
            *(self.signals_path(domain, controller) for domain in domains),
        ]

    def trace(self, domain: str | None, controller: str, seed: int) -> Trace:
        """The ball, reference and tilt of one episode, at half precision, as one lane."""
        return self._read(self.trace_path(domain, controller), TRACE_TYPE, TRACED, seed)

    def signals(self, domain: str, controller: str, seed: int) -> Trace:
        """Every signal of one episode, at full precision, as one lane."""
        self.plan.check_episode(domain, seed)
        if controller not in self.plan.controllers:
            raise unknown("controller", controller, self.plan.controllers)
        path = self.signals_path(domain, controller)
        if not path.exists() and self.trace_path(domain, controller).exists():
            raise NoSignals(
                f"{self.path} holds no signals of {controller}: it was run with signals off, or by "
                "release 0.1"
            )
        return self._read(path, SIGNAL_TYPE, len(SIGNALS), seed)

    def _read(self, path: Path, kind: np.dtype[Any], signals: int, seed: int) -> Trace:
        size = signals * self.plan.config.episode.ticks * 2
        offset = (seed - self.plan.options.seed) * size * kind.itemsize
        if not path.is_file() or path.stat().st_size < offset + size * kind.itemsize:
            raise UserError(f"{path} does not hold seed {seed}: the run ended before it")
        values = np.fromfile(path, kind, size, offset=offset).astype(np.float64)
        return Trace(*values.reshape(signals, -1, 1, 2))
