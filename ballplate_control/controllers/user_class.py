"""Loading a user's controller class, and guarding against one that misbehaves."""

import importlib
import json
import os
import sys
import traceback
from copy import deepcopy
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.base_rig import BaseRig
from ballplate_control.errors import UserError
from ballplate_control.tick import Tick


class ControllerError(UserError):
    """One controller failed. The others' results still stand."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)

    def __str__(self) -> str:
        return "controller {!r} {}".format(*self.args)

    def to_json(self) -> str:
        """The constructor's arguments, to send between nodes."""
        return json.dumps(self.args)


def load_class(name: str) -> Any:
    """The class that ``module:Class`` names. The module may lie in the working directory."""
    module, _, attribute = name.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return getattr(
            importlib.import_module(module.removesuffix(".py").replace("/", ".")), attribute
        )
    except (Exception, SystemExit) as error:
        raise ControllerError(name, f"cannot be loaded: {_describe(error)}") from None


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

    def __init__(self, name: str, rig: BaseRig, lanes: int) -> None:
        self._name = name
        self._controller = self._call(load_class(name), rig, lanes)

    def step(self, tick: Tick) -> Array:
        """The class's command, checked."""
        # It gets a copy, so that writing into its inputs cannot change what is scored.
        command = self._call(lambda: self._controller.step(deepcopy(tick)))
        return checked_command(self._name, command, tick.position)

    def _call(self, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise ControllerError(self._name, f"raised {_describe(error)}") from None


def _describe(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    ours = frame.filename == __file__ or frame.filename.startswith("<")
    place = "" if ours else f" ({frame.filename}, line {frame.lineno})"
    return f"{type(error).__name__}: {error}{place}"
