"""A trial's folder. Its bags are all its progress, so it can always be resumed."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from ballplate_control.controllers.factory import Blueprint, blueprint
from ballplate_control.controllers.policy import load_policy
from ballplate_control.errors import UserError
from ballplate_control.paths import user_path
from ballplate_control.references.live import episode_label
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import SHAPES
from ballplate_control.rig import Rig
from ballplate_control.settings import Settings, setting
from ballplate_eval.bags.recording import Segment, read_bag
from ballplate_eval.benchmark.run_folder import REFERENCE, cell_name, controller_files, policy_copy
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.config import Config
from ballplate_eval.runtime.files import beginning, dated_name, replace_file
from ballplate_eval.score.stretches import Response, stretches

TRIAL, POLICY = "trial.json", "policy.npz"
#: The names that the report gives to the rig, and to the simulation of it.
ON_RIG, SIMULATED = "rig", "simulated"


class TrialRequest(Settings):
    """What the user asked for."""

    controllers: tuple[str, ...] = setting((), "", "The controllers.", min_length=1)
    baseline: str = setting("", "", "What differences are taken from.")
    episodes: int = setting(5, "", "Episodes for each.", ge=1, le=1000)
    seed: int = setting(0, "", "The first seed.", ge=0, le=2**61)
    reference: str = setting("circle", "", "The kind of path, or a file's absolute path.")
    seconds: float = setting(20.0, "s", "An episode's length.", ge=1, le=600)


class TrialInfo(BaseModel):
    """The content of ``trial.json``."""

    format_version: int = 1
    request: TrialRequest
    config: Config


@dataclass(frozen=True)
class Trial:
    """Where a trial keeps each thing."""

    path: Path
    request: TrialRequest
    config: Config

    @staticmethod
    def open(path: Path) -> "Trial":
        """Read an existing trial."""
        try:
            info = TrialInfo.model_validate_json((path / TRIAL).read_bytes())
        except (OSError, ValidationError):
            raise UserError(f"nothing to resume: {path / TRIAL} is missing or damaged") from None
        return Trial(path, info.request, info.config)

    @staticmethod
    def begin(path: Path, request: TrialRequest, rig: Rig, policy: Path) -> "Trial":
        """Start a trial, or go on with one if the rig and the files are as they were."""
        find_shape(request.reference, rig.plate)
        ticks = round(request.seconds * rig.control.rate_hz)
        config = Config().changed(rig.model_dump() | {"episode": {"ticks": ticks}})
        files = {path / POLICY: policy.read_bytes()}
        if request.reference not in SHAPES:
            files[path / REFERENCE] = user_path(request.reference).read_bytes()
        for name in request.controllers:
            if name != "residual":
                files |= controller_files(path, blueprint(name, rig))
        if not (path / TRIAL).exists():
            with beginning(path):
                for file, content in files.items():
                    file.parent.mkdir(parents=True, exist_ok=True)
                    replace_file(file, content)
                info = TrialInfo(request=request, config=config)
                replace_file(path / TRIAL, info.model_dump_json(indent=1).encode())
        trial = Trial.open(path)
        earlier = {key: value for key, value, _ in trial.config.rig().leaves()}
        changed = [key for key, value, _ in rig.leaves() if earlier[key] != value]
        changed += [f"the original of {file}" for file in _differing(files)]
        if changed:
            raise UserError(
                f"{', '.join(changed)} changed since {path} was begun; "
                "change back, or start a new trial"
            )
        return trial

    def controller(self, name: str) -> Blueprint:
        """A controller as it was on the rig, or an error if its source has changed since."""
        copy = self.path / POLICY if name == "residual" else policy_copy(self.path, name)
        chosen = blueprint(name, self.config, load_policy(copy) if copy.exists() else None)
        files = {} if name == "residual" else controller_files(self.path, chosen)
        for file in _differing(files):
            raise UserError(f"the original of {file} has changed since; change it back")
        return chosen

    @property
    def seeds(self) -> range:
        """Each controller's."""
        return range(self.request.seed, self.request.seed + self.request.episodes)

    @property
    def order(self) -> list[tuple[str, int]]:
        """Each seed is run by all controllers in turn, and each time another goes first."""
        names = self.request.controllers
        return [
            (names[(turn + index) % len(names)], seed)
            for turn, seed in enumerate(self.seeds)
            for index in range(len(names))
        ]

    def bag(self, controller: str, seed: int) -> Path:
        """A finished episode's bag."""
        return self.path / "bags" / cell_name(ON_RIG, controller) / f"seed_{seed}"

    def has(self, controller: str, seed: int) -> bool:
        """Whether an episode is finished."""
        return self.bag(controller, seed).exists()

    def is_finished(self) -> bool:
        """Whether all are. A drop that was recorded just before a kill counts."""
        for episode in self.order:
            if not self.has(*episode):
                self.judge(*episode)
        return all(self.has(*episode) for episode in self.order)

    def new_bag(self, controller: str, seed: int) -> Path:
        """Where to record an attempt at an episode."""
        folder = self._attempts(controller, seed)
        folder.mkdir(parents=True, exist_ok=True)
        return folder / dated_name()

    def judge(self, controller: str, seed: int) -> str:
        """Keep the last attempt if it is whole or ended in a drop. Gives the outcome in words."""
        attempt = max(self._attempts(controller, seed).glob("*"), default=None)
        try:
            segments = read_bag(attempt)[1] if attempt else []
        except UserError:
            segments = []
        # The latency is not known yet. Long enough for a late camera is long enough for any.
        trace = self.trace(segments, controller, seed, Response(6.0, 0.5, False))
        if trace is None or attempt is None:
            return "cut short; it will be repeated"
        self.bag(controller, seed).parent.mkdir(parents=True, exist_ok=True)
        attempt.rename(self.bag(controller, seed))
        with suppress(OSError):  # other attempts are left
            os.removedirs(attempt.parent)
        return "dropped" if math.isnan(trace.ball[-1, 0, 0]) else "done"

    def trace(
        self, segments: list[Segment], controller: str, seed: int, response: Response
    ) -> Trace | None:
        """An episode as the benchmark has it; None if it was cut short."""
        ticks, path = self.config.episode.ticks, episode_label(self.request.reference, seed)
        for stretch in stretches(self.config, segments[0], response) if segments else []:
            if stretch.labels.get("path") == path:
                trace, missing = stretch.trace, max(ticks - len(stretch.trace.ball), 0)
                cut_short = missing and np.isfinite(trace.ball[-1]).all()
                if cut_short or stretch.labels.get("controller") != controller:
                    return None
                return trace[:ticks].map(
                    partial(np.pad, pad_width=((0, missing), (0, 0), (0, 0)), mode="edge")
                )
        return None

    def _attempts(self, controller: str, seed: int) -> Path:
        return self.path / "attempts" / cell_name(ON_RIG, controller) / f"seed_{seed}"


def _differing(files: dict[Path, bytes]) -> list[Path]:
    return [file for file, data in files.items() if not file.exists() or file.read_bytes() != data]
