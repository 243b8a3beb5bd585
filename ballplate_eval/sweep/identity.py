"""``sweep.json``: all that decides a sweep's results, so that a resumed one mixes nothing."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from ballplate_control.controllers.factory import Blueprint
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import UserError
from ballplate_control.paths import user_path
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.plan import Blueprints, Plan
from ballplate_eval.benchmark.results import provenance
from ballplate_eval.sweep.grid import Axis
from ballplate_eval.sweep.sweep_folder import FORMAT_VERSION, SweepFolder


def sweep_info(plan: Plan, axes: Sequence[Axis], controllers: Blueprints) -> dict[str, Any]:
    """The file's content."""
    inputs = {name: each.policy.to_bytes() for name, each in controllers.items() if each.policy}
    if plan.reference not in SHAPES:
        inputs["reference"] = user_path(plan.reference).read_bytes()
    return {
        "format_version": FORMAT_VERSION,
        "versions": provenance(),
        "axes": [axis.model_dump() for axis in axes],
        "revisions": {name: _revision(each) for name, each in controllers.items()},
        "controllers": {name: each.description() for name, each in controllers.items()},
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in inputs.items()},
        "plan": plan.model_dump(mode="json", by_alias=True),
    }


def require_same(
    stored: SweepFolder, asked: SweepFolder, controllers: Blueprints
) -> dict[str, str]:
    """Refuse a stored sweep that is not the one asked for, and name what differs.

    Gives the controllers whose code has changed since, each with a sentence that says so. Their
    stored results no longer hold.
    """
    revisions, described = stored.info.get("revisions", {}), stored.info.get("controllers", {})
    changed = {}
    for name, chosen in controllers.items():
        if revisions.get(name, 1) != _revision(chosen):
            changed[name] = f"This release has changed {name}"
        elif _sources(described.get(name, {})) != _sources(chosen.description()):
            changed[name] = f"The source of {name} is not the one that this sweep began with"
    unchanged = {name: each for name, each in controllers.items() if name not in changed}
    before, now = _causes(stored, unchanged), _causes(asked, unchanged)
    if differing := [name for name, value in before.items() if now.get(name) != value]:
        raise UserError(
            f"{stored.path} holds a sweep that differs in {', '.join(differing[:5])}; "
            "to resume it, repeat its arguments; else choose another --out"
        )
    return changed


def _revision(chosen: Blueprint) -> int:
    own = CONTROLLERS[chosen.use].revision if chosen.use in CONTROLLERS else 1
    return own + (_revision(chosen.base) - 1 if chosen.base else 0)


def _sources(description: Mapping[str, Any]) -> list[Any]:
    own = [item for item in description.get("files", {}).items() if item[0] != "policy"]
    return own + (_sources(description["base"]) if "base" in description else [])


def _causes(sweep: SweepFolder, controllers: Blueprints) -> dict[str, Any]:
    """By name. A setting that is newer than the file has its default, as it had in effect."""
    plan, hashes, used = sweep.plan, sweep.info["sha256"], {c.use for c in controllers.values()}
    # A user's class may read any section, and the others read the PID's and the residual's.
    unread = CONTROLLERS.keys() - used - {"pid", "residual"} if used <= CONTROLLERS.keys() else ()
    unused = {"domains", "training", "controllers", *unread}
    return {
        "the grid": sweep.axes,
        "--controllers": plan.controllers,
        "--reference": (plan.reference, hashes.get("reference")),
        "--policy": {name: hashes.get(name) for name in controllers},
        "--domain": list(plan.config.domains.values()),
        **{f"--{name}": value for name, value in plan.options},
        **{
            key: value
            for key, value, _ in plan.config.leaves()
            if key.partition(".")[0] not in unused
        },
        **{
            f"the parameters of {name}": description
            for name, description in sweep.info.get("controllers", {}).items()
            if name in controllers
        },
    }
