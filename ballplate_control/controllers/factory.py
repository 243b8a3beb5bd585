"""From a controller's name to all that it takes to make it."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.cohorts import Cohorts
from ballplate_control.controllers.named import expand, settings_of
from ballplate_control.controllers.policy import Conditions, Policy, mismatch, policy_in
from ballplate_control.controllers.registry import CONTROLLERS, PIDS, built_in
from ballplate_control.controllers.user_class import UserController, keywords_of, load_class
from ballplate_control.controllers.user_source import source_files
from ballplate_control.errors import UserError
from ballplate_control.tick import Controller, Resettable

#: Classes that cannot be imported, such as a notebook's, by the ``use`` that stands for them.
Classes = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Blueprint:
    """A controller, checked, with its files read. It can be sent to another process."""

    name: str
    #: A name in the registry, or ``module:Class``.
    use: str
    #: Every setting of a built-in controller; a class's keywords, with their plain defaults.
    parameters: dict[str, Any]
    policy: Policy | None = None
    base: "Blueprint | None" = None
    #: A class's source, by relative path.
    sources: dict[str, bytes] = field(default_factory=dict)
    #: The class itself, if it is not to be imported.
    given: Callable[..., Any] | None = None

    @property
    def is_built_in(self) -> bool:
        """Whether it runs no code of the user's."""
        return self.use in CONTROLLERS and (self.base is None or self.base.is_built_in)

    def make(self, rig: BaseRig, lanes: int) -> Controller:
        """A new controller."""
        if self.use not in CONTROLLERS:
            own = self.given or load_class(self.use)
            return UserController(self.name, own, rig, lanes, self.parameters)
        settings = rig.section(self.use).model_copy(update=self.parameters)
        more = (self.policy, self.base.make_base(rig, lanes)) if self.base else ()
        return CONTROLLERS[self.use].load()(rig, lanes, settings, *more)

    def make_base(self, rig: BaseRig, lanes: int) -> Resettable:
        """The same, able to restart single lanes, as a residual's base must."""
        made = self.make(rig, lanes)
        return made if isinstance(made, Resettable) else Cohorts(self.make, rig, lanes, made)

    def description(self) -> dict[str, Any]:
        """All that decides what it does, as JSON. A file stands as the start of its SHA-256."""
        files = dict(self.sources) | ({"policy": self.policy.to_bytes()} if self.policy else {})
        hashes = {name: hashlib.sha256(data).hexdigest()[:16] for name, data in files.items()}
        return {
            "use": self.use,
            "parameters": self.parameters,
            **({"base": self.base.description()} if self.base else {}),
            **({"files": hashes} if hashes else {}),
        }

    def conditions(self, rig: BaseRig, bound: float) -> Conditions:
        """What a policy on top of this controller depends on."""
        common = {f"control.{key}": getattr(rig.control, key) for key in _CONTROL_KEYS}
        return common | self._as_base() | {"residual.bound": bound}

    def _as_base(self) -> Conditions:
        if self.use in PIDS:
            return {f"pid.{key}": value for key, value in self.parameters.items()}
        values: dict[str, Any] = {"use": self.use, **self.parameters}
        if self.base:
            values |= self.base._as_base() | self.description()["files"]
        return {
            f"base.{key}": value if type(value) in (int, float, str) else json.dumps(value)
            for key, value in values.items()
        }


_CONTROL_KEYS = ("rate_hz", "tilt_limit_rad")


def blueprint(
    name: str, rig: BaseRig, policy: Policy | None = None, classes: Classes | None = None
) -> Blueprint:
    """A controller by any name, or the reason why not. ``policy`` replaces a residual's own."""
    use, given = expand(built_in(name) or name, rig.controllers)
    if policy and use != "residual":
        raise UserError(f"a policy is for the controller 'residual', not {name!r}")
    try:
        if use not in CONTROLLERS:
            own = (classes or {}).get(use)
            loaded = own or load_class(use)
            sources = source_files(loaded, "" if own else use)
            return Blueprint(name, use, keywords_of(loaded, given), sources=sources, given=own)
        settings = settings_of(use, rig.section(use), given).model_dump()
        if use != "residual":
            return Blueprint(name, use, settings)
        base = blueprint(given.get("base", "pid"), rig, classes=classes)
        policy = policy or policy_in(given.get("policy", ""))
        require_match(policy, base.conditions(rig, settings["bound"]))
        return Blueprint(name, use, settings, policy, base)
    except UserError as error:
        raise UserError(f"controller {name!r}: {error}") from None


def require_match(policy: Policy, conditions: Conditions) -> None:
    """Refuse a policy that was trained for another rate, bound or base."""
    if difference := mismatch(policy, conditions):
        raise UserError(
            f"{difference}. Name its base in the settings, as 'controllers: {{mine: {{use: "
            "residual, base: NAME, policy: FILE}}', or train one with 'ballplate train'"
        )


def make_controller(
    name: str, rig: BaseRig, lanes: int, policy: Policy | None = None
) -> Controller:
    """A controller by any name."""
    return blueprint(name, rig, policy).make(rig, lanes)
