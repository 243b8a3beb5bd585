"""Loading a user's controller class, and guarding against one that misbehaves."""

import importlib
import inspect
import json
import math
import os
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.base_rig import BaseRig
from ballplate_control.errors import UserError, unknown
from ballplate_control.paths import user_path
from ballplate_control.tick import Tick


class ControllerError(UserError):
    """One controller failed. The others' results still stand."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)

    def __str__(self) -> str:
        return "controller {!r} {}".format(*self.args)

    def of(self, name: str) -> "ControllerError":
        """The same as a failure of this controller, which may have the failed one as its base."""
        return self if name == self.args[0] else ControllerError(name, f"failed, as the {self}")

    def to_json(self) -> str:
        """The constructor's arguments, to send between nodes."""
        return json.dumps(self.args)


def module_name(name: str) -> str:
    """The module of ``module:Class``, which may be typed as a file's path."""
    return _place(name)[1]


def _place(name: str) -> tuple[str, str]:
    """The folder to import from, and the module."""
    path = user_path(name.rpartition(":")[0].removesuffix(".py"))
    if path.is_absolute() or ".." in path.parts:
        return str(path.parent.resolve()), path.name
    return os.getcwd(), ".".join(path.parts)


def load_class(name: str) -> Any:
    """The class or function that ``module:Class`` names. It may lie in the working directory."""
    if (folder := _place(name)[0]) not in sys.path:
        sys.path.append(folder)
    try:
        return getattr(importlib.import_module(module_name(name)), name.rpartition(":")[2])
    except (Exception, SystemExit) as error:
        raise UserError(f"{name!r} cannot be loaded: {describe(error)}") from None


def keywords_of(made_by: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords to make a class with: those given, and its defaults that are plain values."""
    try:
        signature = inspect.signature(made_by)
        taken = signature.bind_partial("rig", "lanes").arguments
    except (TypeError, ValueError):
        raise UserError("it should be a class that takes (rig, lanes)") from None
    rest = [each for name, each in signature.parameters.items() if name not in taken]
    named = {each.name: each.default for each in rest if each.kind.name[:3] != "VAR"}
    for key in given:
        if key not in named and not any(each.kind is each.VAR_KEYWORD for each in rest):
            raise unknown("parameter", key, named or ["none"])
    for key, default in named.items():
        if default is inspect.Parameter.empty and key not in given:
            raise UserError(f"its parameter {key!r} has no default, and is not given")
    return {key: value for key, value in named.items() if _is_plain(value)} | dict(given)


def _is_plain(value: Any) -> bool:
    return type(value) in (bool, int, str) or (isinstance(value, float) and math.isfinite(value))


def checked_command(name: str, command: Any, position: Array) -> Array:
    """A user's command as an array. Where the ball is lost, NaN is allowed and means level."""
    try:
        tilt = np.asarray(command, np.float64)
    except (TypeError, ValueError):
        raise ControllerError(name, f"returned a {type(command).__name__}, not numbers") from None
    if tilt.shape != position.shape:
        shape = "None" if command is None else f"shape {tilt.shape}"
        raise ControllerError(name, f"returned {shape}; expected (lanes, 2) = {position.shape}")
    usable = np.abs(tilt) < 1e100
    if (np.isfinite(position) & ~usable).any():
        raise ControllerError(name, "returned NaN or infinity while the ball was in view")
    return np.where(usable, tilt, 0.0)


class UserController:
    """Whatever goes wrong in it becomes a ``ControllerError``."""

    def __init__(
        self,
        name: str,
        made_by: Callable[..., Any],
        rig: BaseRig,
        lanes: int,
        keywords: Mapping[str, Any],
    ) -> None:
        self._name, self._lanes = name, np.arange(lanes)
        self._controller = self._call(lambda: made_by(rig, lanes, **deepcopy(keywords)))

    def step(self, tick: Tick) -> Array:
        """The class's command, checked."""
        # It gets a copy, so that writing into its inputs cannot change what is scored.
        command = self._call(lambda: self._controller.step(tick.of(self._lanes)))
        return checked_command(self._name, command, tick.position)

    def _call(self, function: Callable[[], Any]) -> Any:
        try:
            return function()
        except (Exception, SystemExit) as error:
            raise ControllerError(self._name, f"raised {describe(error)}") from None


def describe(error: BaseException) -> str:
    """An exception in a user's code, with the last line of theirs that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [
        f" ({frame.filename}, line {frame.lineno})"
        for frame in frames
        if not re.search(
            r"^<frozen|/(site|dist)-packages/|/ballplate_\w+/|/importlib/", frame.filename
        )
    ]
    return f"{type(error).__name__}: {error}{''.join(theirs[-1:])}"
