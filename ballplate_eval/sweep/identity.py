"""``sweep.json``: all that decides a sweep's results, so that a resumed one mixes nothing."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ballplate_control.controllers.policy import Policy
from ballplate_control.controllers.registry import CONTROLLERS, built_in
from ballplate_control.errors import UserError
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.plan import Plan, RunOptions
from ballplate_eval.benchmark.results import provenance
from ballplate_eval.config import Config
from ballplate_eval.sweep.grid import Axis
from ballplate_sim.domains import Domain

FORMAT_VERSION = 1


def sweep_info(plan: Plan, axes: Sequence[Axis], policies: Mapping[str, Policy]) -> dict[str, Any]:
    """The file's content."""
    inputs = {name: policy.to_bytes() for name, policy in policies.items()}
    if plan.reference not in SHAPES:
        inputs["reference"] = Path(plan.reference).read_bytes()
    return {
        "format_version": FORMAT_VERSION,
        "versions": provenance(),
        "axes": [axis.model_dump() for axis in axes],
        "revisions": {name: _revision(name) for name in plan.controllers},
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in inputs.items()},
        "plan": plan.model_dump(mode="json", by_alias=True),
    }


def require_same(path: Path, info: dict[str, Any]) -> list[str]:
    """Refuse a stored sweep that is not the one asked for, and name what differs.

    Gives the controllers that a release has changed since. Their stored results no longer hold.
    """
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format_version"]) > FORMAT_VERSION:
            raise UserError(f"{path} has sweep format {version}; upgrade ballplate to resume it")
        revisions = stored.get("revisions", {})
        changed = [name for name, now in info["revisions"].items() if revisions.get(name, 1) != now]
        before = _causes(stored, changed)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(f"{path} is damaged; choose another --out") from None
    if differing := [
        name for name, value in _causes(info, changed).items() if before.get(name) != value
    ]:
        raise UserError(
            f"{path.parent} holds a sweep that differs in {', '.join(differing[:5])}; "
            "to resume it, repeat its arguments; else choose another --out"
        )
    return changed


def _revision(name: str) -> int:
    return CONTROLLERS[built_in(name)].revision if built_in(name) else 1


def _causes(info: dict[str, Any], changed: Sequence[str]) -> dict[str, Any]:
    """By name. A setting that is newer than the file takes its default, as it did in effect."""
    plan = info["plan"]
    settings = {key: value for key, value in plan["config"].items() if key != "domains"}
    used = {built_in(name) for name in plan["controllers"] if name not in changed}
    # A user's class may read any section, and the others read the PID's and the residual's.
    unused = {"domains", "training"} | (
        set() if "" in used else CONTROLLERS.keys() - used - {"pid", "residual"}
    )
    leaves = Config.model_validate(settings).leaves()
    return {
        "the grid": info["axes"],
        "--controllers": plan["controllers"],
        "--reference": (plan["reference"], info["sha256"].get("reference")),
        "--policy": {
            name: each
            for name, each in info["sha256"].items()
            if name not in ("reference", *changed)
        },
        "--domain": [Domain.model_validate(each) for each in plan["config"]["domains"].values()],
        **{f"--{name}": value for name, value in RunOptions.model_validate(plan["extent"])},
        **{name: value for name, value, _ in leaves if name.partition(".")[0] not in unused},
    }
