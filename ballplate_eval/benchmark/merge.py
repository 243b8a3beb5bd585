"""Joining runs that have the same episodes into one."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import UserError
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.csv_files import to_csv
from ballplate_eval.benchmark.metrics import METRICS
from ballplate_eval.benchmark.run_folder import EPISODES, REFERENCE, RunFolder, RunInfo
from ballplate_eval.config import Config
from ballplate_eval.runtime.files import beginning, replace_file

#: These sections make up the controllers, or play no part in a simulated episode.
_FREE = (*CONTROLLERS, "controllers", "training", "reference", "safety", "domains")


def merge(runs: Sequence[RunFolder], out: Path, baseline: str) -> RunFolder:
    """A new run with all their controllers, or an error that says how their episodes differ.

    A controller that has the same name and results in several is kept once. Where only the name is
    the same, each gets ``@`` and its run's folder.
    """
    first = runs[0]
    for run in runs:
        _require_same(first, run)
    chosen = _distinct(runs)
    defaults = {name: getattr(Config(), name) for name in (*CONTROLLERS, "controllers")}
    plan = first.plan.model_copy(
        update={
            "controllers": list(chosen),
            "config": first.plan.config.model_copy(update=defaults),
        }
    )
    plan.baseline = next((name for name, each in chosen.items() if each[1] == first.baseline), "")
    plan.set_baseline(baseline)
    info = RunInfo(
        finished=all(run.info.finished for run in runs),
        started=first.info.started,
        graph=all(run.info.graph for run in runs),
        versions={
            name: " and ".join(dict.fromkeys(run.info.versions.get(name, "?") for run in runs))
            for name in first.info.versions
        },
        merged=[str(run.path) for run in runs],
        metrics=list(dict.fromkeys(name for run in runs for name in run.info.metrics)),
        controllers={name: run.description(own) for name, (run, own, _) in chosen.items()},
        plan=plan,
    )
    merged = RunFolder(out, info)
    tables = [table.assign(controller=name) for name, (_, _, table) in chosen.items()]
    with beginning(out):
        _copy(first.path / REFERENCE, out / REFERENCE)
        for name, (run, own, _) in chosen.items():
            for source, target in zip(run.files_of(own), merged.files_of(name), strict=True):
                _copy(source, target)
        replace_file(out / EPISODES, to_csv(pd.concat(tables)))
        merged.save_info()
    return merged


def _distinct(runs: Sequence[RunFolder]) -> dict[str, tuple[RunFolder, str, pd.DataFrame]]:
    """By its new name: each controller's run, its name there, and its episodes."""
    found: dict[str, list[tuple[RunFolder, pd.DataFrame]]] = {}
    for run in runs:
        for name, table in run.read_episodes().groupby("controller", sort=False):
            table = table.sort_values(["domain", "seed"], ignore_index=True)
            twins = [other for _, other in found.get(name, []) if _agree(table, other)]
            if not twins:
                found.setdefault(name, []).append((run, table))
            for column in table.columns.difference(twins[0].columns) if twins else ():
                twins[0][column] = table[column]
    chosen: dict[str, tuple[RunFolder, str, pd.DataFrame]] = {}
    for own, versions in found.items():
        for run, table in versions:
            name = f"{own}@{run.path.resolve().name.replace(',', '_')}" if versions[1:] else own
            name += (
                f"-{len(chosen) + 1}" if name in chosen or (name != own and name in found) else ""
            )
            chosen[name] = run, own, table
    return chosen


def _agree(table: pd.DataFrame, other: pd.DataFrame) -> bool:
    own, theirs = (each[list(METRICS)].to_numpy(np.float64) for each in (table, other))
    return own.shape == theirs.shape and np.allclose(own, theirs, 0, 1e-9, equal_nan=True)


def _require_same(first: RunFolder, run: RunFolder) -> None:
    if run.info.trial_notes:
        raise UserError(f"{run.path} is a trial on a rig; no other run has its episodes")
    one, other = _causes(first), _causes(run)
    if differing := [key for key in one if key in other and one[key] != other[key]]:
        listed = "; ".join(f"{key}: {one[key]} against {other[key]}" for key in differing[:5])
        raise UserError(f"{first.path} and {run.path} do not have the same episodes. {listed}")


def _causes(run: RunFolder) -> dict[str, Any]:
    plan, config = run.plan, run.plan.config
    drawn = plan.reference in SHAPES
    return {
        "seeds": f"{plan.seeds[0]} to {plan.seeds[-1]}",
        "domains": ", ".join(sorted(plan.domains)),
        "reference": plan.reference if drawn else f"waypoints {run.reference_hash()}",
        "sensing": plan.options.sensing,
        **{
            key: value
            for name in plan.domains
            for key, value, _ in config.domains[name].leaves(f"domains.{name}.")
        },
        **{key: value for key, value, _ in config.leaves() if key.partition(".")[0] not in _FREE},
    }


def _copy(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)
