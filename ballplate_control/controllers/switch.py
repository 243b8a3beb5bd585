"""Changing from one controller to another while the ball rolls."""

import copy

import numpy as np

from ballplate_control.arrays import Array, limit_norm
from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.factory import Blueprint
from ballplate_control.controllers.mpc import Mpc
from ballplate_control.controllers.named import expand
from ballplate_control.controllers.pid import Pid
from ballplate_control.controllers.registry import built_in
from ballplate_control.controllers.residual import RAMP_S, PidOutput, PolicyResidual, Residual
from ballplate_control.estimation.observer import Estimate, Observer
from ballplate_control.tick import Controller, Tick


class Switch:
    """Runs the selected controller for one epoch.

    On a ``live`` rig, a new controller fades in while the old one goes on, and starts from all
    that has been learnt of the rig. Call :meth:`step`, then :meth:`learn`, once a tick.
    """

    def __init__(self, rig: BaseRig, lanes: int, live: bool, base: str = "") -> None:
        """``base`` names the PID whose output :meth:`step` is given, if one runs elsewhere."""
        self._rig, self._lanes, self._base = rig, lanes, base
        self._observer = Observer(rig, lanes) if live else None
        self._controllers: dict[str, Controller] = {}
        #: The weights of the controllers that are fading out. The selected one has the rest.
        self._fading: dict[str, float] = {}
        self._selected, self._integral = "", np.zeros((lanes, 2))
        #: The most that ``scale`` can give each named residual: its own.
        self._own_scales: dict[str, float] = {}
        #: What has been learnt of a live rig.
        self.estimate: Estimate | None = None
        #: The scale of every policy.
        self.scale = rig.section("residual").scale

    @property
    def failed(self) -> bool:
        """Whether the selected controller's correction is off, after a value that is not finite."""
        controller = self._controllers.get(self._selected)
        return isinstance(controller, Residual) and bool(controller.failed.any())

    def select(self, chosen: Blueprint) -> None:
        """Fade to this controller, or raise the reason why not and change nothing."""
        if (name := chosen.name) not in self._controllers:
            self._controllers[name] = self._make(chosen)
            self._own_scales[name] = expand(built_in(name) or name, self._rig.controllers)[1].get(
                "scale", 1.0
            )
        if self._selected:
            self._fading[self._selected] = 1 - sum(self._fading.values())
        self._fading.pop(name, None)
        self._selected = name

    def scale_of(self, name: str) -> float:
        """The scale that a selected policy is given."""
        return min(self.scale, self._own_scales[name])

    def forget(self) -> None:
        """Let every observer start afresh, as in a benchmark's episode."""
        learners = (each for each in self._controllers.values() if isinstance(each, Residual | Mpc))
        for observer in (self._observer, *(each.observer for each in learners)):
            if observer:
                observer.reset()

    def step(self, tick: Tick, pid: PidOutput | None = None) -> Array:
        """The tilt command, in radians."""
        if pid:
            self._integral = pid[1]
        command = self._command(self._selected, tick, pid)
        if not self._fading:
            return command
        total, limit = sum(self._fading.values()), self._rig.control.tilt_limit_rad
        left = max(total - self._rig.control.dt / RAMP_S, 0.0)
        self._fading = {
            name: weight * left / total for name, weight in self._fading.items() if left
        }
        self._controllers = {
            name: self._controllers[name] for name in (self._selected, *self._fading)
        }
        command = (1 - left) * limit_norm(command, limit)
        for name, weight in self._fading.items():
            command += weight * limit_norm(self._command(name, tick, pid), limit)
        return command

    def learn(self, tick: Tick, command: Array) -> None:
        """Follow the rig for the next controller. The arm need not wait for this."""
        if self._observer:
            self.estimate = self._observer.step(tick)
            self._observer.record(limit_norm(command, self._rig.control.tilt_limit_rad))

    def _make(self, chosen: Blueprint) -> Controller:
        controller = chosen.make(self._rig, self._lanes)
        if isinstance(controller, Pid):
            controller.integral = self._integral.copy()
        if self._observer and isinstance(controller, Residual | Mpc) and controller.observer:
            controller.observer = copy.deepcopy(self._observer)
        if self._observer and isinstance(controller, Residual):
            controller.ramp_in()
        return controller

    def _command(self, name: str, tick: Tick, pid: PidOutput | None) -> Array:
        controller = self._controllers[name]
        if pid and name == self._base:
            return pid[0]
        if isinstance(controller, PolicyResidual) and self._observer:
            controller.scale = self.scale_of(name)
        # A named one has a base of its own.
        if isinstance(controller, Residual) and self._base == "pid" and built_in(name):
            return controller.step(tick, pid)
        return controller.step(tick)
