"""From a Python caller's arguments to a checked plan."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

from ballplate_control.controllers.user_source import origin
from ballplate_control.errors import UserError
from ballplate_eval.benchmark.plan import Blueprints, Plan, make_plan
from ballplate_eval.benchmark.request import Request, split
from ballplate_eval.config import Config, GivenConfig, content_of, load_config

#: A name or ``module:Class``; a class; or ``{"use": either, **parameters}``.
GivenController = str | Callable[..., Any] | Mapping[str, Any]
#: By name; or listed, each class under its own name.
GivenControllers = Mapping[str, GivenController] | Iterable[GivenController] | GivenController
#: Names; or by name, keys to add to ``standard``.
GivenDomains = str | Iterable[str] | Mapping[str, Mapping[str, Any]]
GivenPath = str | PathLike[str]


@dataclass(frozen=True)
class Job:
    """What a caller asked for, checked."""

    request: Request
    plan: Plan
    controllers: Blueprints
    #: The classes that only this process has.
    classes: dict[str, Callable[..., Any]]


def make_job(
    controllers: GivenControllers, config: GivenConfig, domains: GivenDomains, **others: Any
) -> Job:
    """``others`` are arguments of a benchmark's request."""
    classes: dict[str, Callable[..., Any]] = {}
    named = _named(controllers)
    entries = {name: _entry(given, classes) for name, given in named.items() if given != name}
    texts = {key: _text(value) for key, value in others.items()}
    file = "" if config is None or isinstance(config, Mapping) else fspath(config)
    request = Request.of(controllers=_text(named), domains=_text(domains), config=file, **texts)
    settings = _settings(config, entries, domains if isinstance(domains, Mapping) else {})
    return Job(request, *make_plan(request, settings, classes), classes)


def _named(controllers: Any) -> dict[str, Any]:
    if isinstance(controllers, Mapping):
        return dict(controllers)
    if isinstance(controllers, str):
        controllers = split(controllers)
    named: dict[str, Any] = {}
    for given in controllers if isinstance(controllers, Iterable) else [controllers]:
        if not (isinstance(given, str) or callable(given)):
            raise UserError(f"give {given!r} a name: controllers={{'name': ...}}")
        name = given if isinstance(given, str) else origin(given).__name__
        if named.setdefault(name, given) != given:
            raise UserError(f"two controllers have the name {name!r}; give them as {{name: class}}")
    return named


def _entry(given: Any, classes: dict[str, Callable[..., Any]]) -> dict[str, Any]:
    """As it would stand in a settings file."""
    entry = dict(given) if isinstance(given, Mapping) else {"use": given}
    if callable(made_by := entry.get("use")):
        own = origin(made_by)
        entry["use"] = use = f"{own.__module__}:{own.__qualname__}"
        importable = getattr(sys.modules.get(own.__module__), own.__qualname__, None) is made_by
        if own.__module__ == "__main__" or not importable:
            # Two agents, or two versions of a class, may have one name.
            if classes.setdefault(use := f"{use} (given)", made_by) is not made_by:
                classes[use := f"{use} {len(classes) + 1}"] = made_by
            entry["use"] = use
    return {key: _plain(value) for key, value in entry.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, PathLike):
        return fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _settings(
    config: GivenConfig, controllers: Mapping[str, Any], domains: Mapping[str, Any]
) -> Config:
    settings = load_config(config)
    if not (controllers or domains):
        return settings
    content = content_of(config)
    for section, added in (("controllers", controllers), ("domains", domains)):
        present = content.get(section) or {}
        for name in added:
            if present.get(name, added[name]) != added[name]:
                raise UserError(f"the name {name!r} clashes with one in the settings' {section}")
        content[section] = {**present, **added}
    return load_config(content)


def _text(value: Any) -> str:
    """As it would be typed."""
    if isinstance(value, str | PathLike):
        return str(fspath(value))
    if isinstance(value, Iterable):
        for item in (items := [_text(each) for each in value]):
            if "," in item:
                raise UserError(f"{item!r}: a name in a list cannot hold a comma")
        return ",".join(items)
    return "" if value is None else str(value)
