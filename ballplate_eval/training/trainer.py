"""A training run and its folder: checkpoints, TensorBoard logs and the policy."""

import io
import math
import pickle
import time
from pathlib import Path

import torch
from pydantic import BaseModel, ValidationError

from ballplate_control.controllers.factory import blueprint
from ballplate_control.controllers.features import columns, features_of
from ballplate_control.controllers.policy import Conditions, Policy, PolicyInfo, load_policy
from ballplate_control.errors import UserError
from ballplate_eval.config import Config
from ballplate_eval.runtime.files import beginning, locked, replace_file, uninterrupted
from ballplate_eval.runtime.progress import progress
from ballplate_eval.training.curve_log import CurveLog
from ballplate_eval.training.learner import Diverged, Learner
from ballplate_eval.training_settings import TrainingSettings

PLAN, CHECKPOINT, POLICY, INIT = "training.json", "checkpoint.pt", "policy.npz", "init.npz"
CURVE_POINTS = 400
#: Each takes about 4 GB.
MAX_ROLLOUT, MAX_ACTIVATIONS = 4_194_304, 67_108_864


class TrainingPlan(BaseModel):
    """What a run was started with."""

    format_version: int = 1
    seed: int
    config: Config


def conditions(config: Config) -> Conditions:
    """What a policy that is trained with these settings is bound to."""
    base = blueprint(config.training.base, config)
    return base.conditions(config, config.section("residual").bound)


def start(folder: Path, plan: TrainingPlan, init: Policy | None = None) -> None:
    """Claim a folder for a new run."""
    conditions(plan.config)  # refuses a base that cannot be made
    _check_size(plan.config.training)
    with beginning(folder, "continue it with --resume, or choose another --out"):
        if init:
            replace_file(folder / INIT, init.to_bytes())
        replace_file(folder / PLAN, plan.model_dump_json(indent=1).encode())


def _check_size(settings: TrainingSettings) -> None:
    samples = settings.lanes * settings.rollout_ticks
    if samples > MAX_ROLLOUT:
        raise UserError(
            f"training.lanes x rollout_ticks is {samples:,}, past the limit of {MAX_ROLLOUT:,}"
        )
    if min(settings.minibatch, samples) * settings.width > MAX_ACTIVATIONS:
        raise UserError(f"training.minibatch x width is past the limit of {MAX_ACTIVATIONS:,}")


def read_plan(folder: Path) -> TrainingPlan:
    """The plan of the run in ``folder``."""
    try:
        plan = TrainingPlan.model_validate_json((folder / PLAN).read_bytes())
    except (OSError, ValidationError):
        raise UserError(f"nothing to resume: {folder / PLAN} is missing or damaged") from None
    if "inputs" not in plan.config.training.model_fields_set and (folder / POLICY).exists():
        # Release 0.1 listed the inputs only in the policy.
        inputs = features_of(load_policy(folder / POLICY).info.observation)
        plan.config = plan.config.changed({"training": {"inputs": inputs}})
    return plan


def train(folder: Path) -> Path:
    """Train from the last checkpoint, if any, to the plan's end. Gives the policy's path."""
    with locked(folder):
        run = _Training(folder)
        try:
            _learn(run, folder)
        except KeyboardInterrupt:
            run.save()
            raise
        except Diverged as error:
            kept = (
                "the last good checkpoint stays"
                if (folder / CHECKPOINT).exists()
                else "nothing was saved"
            )
            raise UserError(
                f"the training diverged after {run.steps:,} steps: {error}. In {folder}, {kept}. "
                "Lower training.learning_rate, or the reward's weights"
            ) from None
        run.save()
    return folder / POLICY


def _learn(run: "_Training", folder: Path) -> None:
    settings, size = run.plan.config.training, run.learner.steps_per_update
    began, first_step, saved = time.monotonic(), run.steps, time.monotonic()
    log = CurveLog(folder / "tensorboard", run.steps)
    with progress(settings.steps) as report:
        while run.steps < settings.steps:
            with uninterrupted():
                update = run.learner.update(run.steps / settings.steps)
                run.curve.append((run.steps + size, update.reward))
            speed = (run.steps - first_step) / (time.monotonic() - began)
            log.add(run.steps, vars(update) | {"steps_per_s": speed})
            note = f"reward {update.reward:.3f}, drops {update.drop_rate:.1%}"
            report(run.steps, f"{run.steps:,} steps, {speed:,.0f} a second, {note}")
            if time.monotonic() - saved > settings.checkpoint_s:
                run.save()
                saved = time.monotonic()


class _Training:
    def __init__(self, folder: Path) -> None:
        self._folder, self.plan = folder, read_plan(folder)
        self._conditions, path = conditions(self.plan.config), folder / CHECKPOINT
        try:
            saved = torch.load(path, weights_only=True) if path.exists() else {"curve": []}
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise UserError(f"{path} is damaged; delete it to train from the start") from None
        self.curve: list[tuple[int, float]] = saved["curve"]
        init = load_policy(folder / INIT) if (folder / INIT).exists() else None
        self.learner = Learner(self.plan.config, self.plan.seed, self.steps, init)
        if self.curve:
            self.learner.load(saved)

    @property
    def steps(self) -> int:
        return self.curve[-1][0] if self.curve else 0

    @uninterrupted()
    def save(self) -> None:
        checkpoint = io.BytesIO()
        torch.save(self.learner.ppo.save() | {"curve": self.curve}, checkpoint)
        replace_file(self._folder / CHECKPOINT, checkpoint.getvalue())
        config = self.plan.config
        stride = math.ceil(len(self.curve) / CURVE_POINTS) or 1
        info = PolicyInfo(
            observation=columns(config.training.features),
            trained_for=self._conditions,
            ranges=dict(config.training.ranges),
            seed=self.plan.seed,
            curve=self.curve[::-stride][::-1],
        )
        replace_file(self._folder / POLICY, Policy(self.learner.layers(), info).to_bytes())
