"""Making a controller from its name, and guarding against a user's controller that misbehaves."""

import importlib
import json
import os
import sys
import traceback
from copy import deepcopy
from typing import Any

import numpy as np

from ballplate_control.arrays import Array
from ballplate_control.errors import UserError, unknown
from ballplate_control.mpc import Mpc
from ballplate_control.pid import Pid
from ballplate_control.rig import Rig
from ballplate_control.tick import Controller, Tick

BUILT_IN = ("pid", "pid_robust", "residual", "mpc")


class ControllerError(UserError):
    """One controller failed. The others' results still stand."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)

    def __str__(self) -> str:
        return "controller {!r} {}".format(*self.args)

    def to_json(self) -> str:
        """The constructor's arguments, to send between nodes."""
        return json.dumps(self.args)


def make_controller(name: str, rig: Rig, lanes: int) -> Controller:
    """A controller that needs no policy: ``pid``, ``pid_robust``, ``mpc`` or ``module:Class``."""
    if name in ("pid", "pid_robust"):
        return Pid(getattr(rig, name), rig.control.dt, lanes)
    if name == "mpc":
        return Mpc(rig.mpc, rig.control, rig.ball.radius_m, rig.plate.size_m / 2, lanes)
    return _Guarded(name, rig, lanes)


def load_class(name: str) -> Any:
    """The class that ``module:Class`` names. The module may lie in the working directory."""
    module, colon, attribute = name.partition(":")
    if not colon:
        raise unknown("controller", name, [*BUILT_IN, "node", "module:Class"])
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


class _Guarded:
    def __init__(self, name: str, rig: Rig, lanes: int) -> None:
        self._name = name
        self._controller = self._call(load_class(name), rig, lanes)

    def step(self, tick: Tick) -> Array:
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
