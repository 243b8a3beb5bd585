"""The settings' ``controllers``: names that a user gives to controllers with parameters."""

import re
from collections.abc import Mapping
from typing import Any

from ballplate_control.controllers.registry import CHOICES, CONTROLLERS, OWN_NODE
from ballplate_control.errors import UserError, unknown
from ballplate_control.settings import Settings

#: The keys that ``use: residual`` takes beside the settings of its section.
RESIDUAL_KEYS = ("base", "policy")
#: How many names may build on one another.
MAX_DEPTH = 8

Entries = Mapping[str, Mapping[str, Any]]


def expand(name: str, entries: Entries) -> tuple[str, dict[str, Any]]:
    """The built-in name or ``module:Class`` behind a name, and all the parameters given to it."""
    use, parameters = name, dict[str, Any]()
    for _ in range(MAX_DEPTH):
        if use not in entries:
            if use not in CONTROLLERS and ":" not in use:
                raise unknown("controller", use, [*entries, *CHOICES])
            return use, parameters
        parameters = {**entries[use], **parameters}
        use = parameters.pop("use")
    raise UserError(f"{name!r} uses itself, or is over {MAX_DEPTH} names deep")


def settings_of(use: str, section: Settings, parameters: Mapping[str, Any]) -> Settings:
    """A built-in controller's section, with a name's parameters."""
    more = RESIDUAL_KEYS if use == "residual" else ()
    for key, value in parameters.items():
        if key not in (valid := [*type(section).model_fields, *more]):
            raise unknown("parameter", key, valid)
        if key in more and not (isinstance(value, str) and value):
            raise UserError(f"{key} should be text, got {value!r}")
    return section.changed({k: v for k, v in parameters.items() if k not in more}, use)


def check_entries(entries: Entries, sections: Mapping[str, Any]) -> None:
    """Raise ``ValueError`` for the first fault that shows without loading a user's class."""
    for check in (_check_form, _check_parameters):
        for name in entries:
            try:
                check(name, entries, sections)
            except UserError as error:
                raise ValueError(f"controllers.{name}: {error}") from None


def _check_form(name: str, entries: Entries, sections: Mapping[str, Any]) -> None:
    if name in (*CONTROLLERS, OWN_NODE):
        raise UserError(f"the name clashes with the built-in {name!r}; choose another")
    # These separate names, classes, policies and values on the command line.
    if name != name.strip() or not re.fullmatch(r"[^,:@=\x00-\x1f\x7f]{1,60}", name):
        raise UserError("a name has up to 60 characters, none of , : @ = and no space at its ends")
    if not isinstance(entries[name].get("use"), str) or entries[name]["use"] == OWN_NODE:
        raise UserError("it needs 'use:', with a controller's name or \"module:Class\"")


def _check_parameters(name: str, entries: Entries, sections: Mapping[str, Any]) -> None:
    for _ in range(MAX_DEPTH):
        use, parameters = expand(name, entries)
        if use in CONTROLLERS:
            settings_of(use, sections[use], parameters)
        if use != "residual":
            return
        name = parameters.get("base", "pid")
    raise UserError(f"it is its own base, or is over {MAX_DEPTH} bases deep")
