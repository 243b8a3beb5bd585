"""A benchmark's folder, as it is read."""

import hashlib
import re
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from ballplate_control.errors import UserError
from ballplate_control.settings import Versioned
from ballplate_eval.benchmark.episodes import read_episodes
from ballplate_eval.benchmark.metrics import Row, Trace
from ballplate_eval.benchmark.plan import Plan

FORMAT_VERSION = 1
INFO, EPISODES, SUMMARY = "run.json", "episodes.csv", "summary.csv"
#: Traces are for pictures. Half precision, 0.1 mm at the plate's edge, is enough for those.
TRACE_TYPE = np.dtype("<f2")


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

    def episodes(self) -> list[Row]:
        """The rows of ``episodes.csv``."""
        path = self.path / EPISODES
        rows = read_episodes(path) if path.exists() else []
        if not rows:
            raise UserError(f"{self.path} holds no finished cell")
        return rows

    def policy_path(self, controller: str) -> Path:
        """The copy of a residual's policy."""
        return self.path / "policies" / f"{file_name(controller)}.npz"

    def bag_path(self, domain: str, controller: str) -> Path:
        """A cell's bag."""
        return self.path / "bags" / cell_name(domain, controller)

    def trace_path(self, domain: str | None, controller: str) -> Path:
        """A cell's traces, or without a domain the controller's example."""
        name = cell_name(domain, controller) if domain else f"example-{file_name(controller)}"
        return self.path / "traces" / f"{name}.f16"

    def trace(self, domain: str | None, controller: str, seed: int) -> Trace:
        """One episode, as a trace with one lane."""
        path, ticks = self.trace_path(domain, controller), self.plan.config.episode.ticks
        offset = (seed - self.plan.options.seed) * ticks * 6 * TRACE_TYPE.itemsize
        if not path.is_file() or path.stat().st_size < offset + ticks * 6 * TRACE_TYPE.itemsize:
            raise UserError(f"{path} does not hold seed {seed}")
        values = np.fromfile(path, TRACE_TYPE, ticks * 6, offset=offset).astype(np.float64)
        return Trace(*values.reshape(3, ticks, 1, 2))
