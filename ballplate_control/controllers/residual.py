"""A base controller plus a bounded correction. Benchmark, nodes and training all use this one."""

from dataclasses import replace

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes, limit_norm
from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.features import PolicyInput, Signals, features_of
from ballplate_control.controllers.pid import Pid
from ballplate_control.controllers.policy import Policy
from ballplate_control.estimation.observer import Observer
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import Resettable, Tick

#: The time that the applied scale takes from 0 to 1, or back.
RAMP_S = 0.5

#: The PID's unlimited output, and its integral term.
PidOutput = tuple[Array, Array]


class ResidualSettings(Settings):
    """The policy's correction to the PID."""

    bound: float = setting(0.3, "", "Largest correction per axis, in tilt limits.", gt=0, le=1)
    scale: float = setting(1.0, "", "Fraction of the correction that is applied.", ge=0, le=1)


class Residual:
    """Call :meth:`signals`, then :meth:`act` with an action, once a tick.

    With the ball lost the command is the base's. After an action that is not finite, that lane's
    correction ramps to zero, and stays there until it is reset.
    """

    def __init__(
        self,
        rig: BaseRig,
        lanes: int,
        settings: ResidualSettings,
        observed: bool,
        base: Resettable | None = None,
    ) -> None:
        """The base is ``pid`` unless another is given."""
        self.base = base or Pid(rig, lanes, rig.section("pid"))
        self.observer = Observer(rig, lanes) if observed else None
        self._edge, self._limit = rig.plate.size_m / 2, rig.control.tilt_limit_rad
        self._bound, self._ramp = settings.bound * self._limit, rig.control.dt / RAMP_S
        #: The fraction of the correction that is asked for. The applied one ramps towards it.
        self.scale = settings.scale
        #: Which lanes have had an action that is not finite.
        self.failed = np.zeros((lanes, 1), bool)
        self._applied, self._action = np.full((lanes, 1), self.scale), np.zeros((lanes, 2))
        self._command = np.zeros((lanes, 2))

    def reset(self, lanes: Lanes = ALL) -> None:
        """Begin a new episode in these lanes."""
        self.base.reset(lanes)
        if self.observer:
            self.observer.reset(lanes)
        self.failed[lanes], self._applied[lanes], self._action[lanes] = False, self.scale, 0.0
        self._command[lanes] = 0.0

    def ramp_in(self) -> None:
        """Let the correction grow from zero."""
        self._applied[:] = 0.0

    def step(self, tick: Tick, pid: PidOutput | None = None) -> Array:
        """The limited command, in radians, with the action that :meth:`action` chooses."""
        with np.errstate(all="ignore"):
            return self.act(self.action(self.signals(tick, pid)))

    def action(self, signals: Signals) -> Array:
        """No correction. A controller overrides this."""
        return np.zeros_like(signals.pid)

    def signals(self, tick: Tick, pid: PidOutput | None = None) -> Signals:
        """What an action can depend on. ``pid`` is for a PID that runs in ``pid_node``."""
        self._output, integral = pid or self._step_base(tick)
        self._seen = np.isfinite(tick.position)
        signals = Signals(tick, self._output, integral, self._command, self._edge)
        if self.observer:
            signals.add_estimate(self.observer.step(tick))
        return signals

    def act(self, action: Array) -> Array:
        """The limited command, in radians."""
        finite = np.isfinite(action)
        if not finite.all():
            self.failed |= (self._seen & ~finite).any(axis=1, keepdims=True)
            action = np.where(finite, action, self._action)
        self._action = action.clip(-1.0, 1.0)
        self._applied = np.minimum(
            np.maximum(self.scale * ~self.failed, self._applied - self._ramp),
            self._applied + self._ramp,
        )
        correction = np.where(self._seen, (self._applied * self._bound) * self._action, 0.0)
        self._command = command = limit_norm(self._output + correction, self._limit)
        if self.observer:
            self.observer.record(command)
        return command.copy()

    def _step_base(self, tick: Tick) -> PidOutput:
        if isinstance(self.base, Pid):
            return self.base.step(tick), self.base.integral
        followed = self._command if tick.followed is None else tick.followed
        return self.base.step(replace(tick, followed=followed)), np.zeros_like(followed)


class PolicyResidual(Residual):
    """The controller ``residual``: a trained policy gives the action."""

    defaults = ResidualSettings()
    tuned = ("scale",)

    def __init__(
        self, rig: BaseRig, lanes: int, settings: ResidualSettings, policy: Policy, base: Resettable
    ) -> None:
        self._policy, self._input = policy, PolicyInput(features_of(policy.info.observation))
        super().__init__(rig, lanes, settings, self._input.needs_observer, base)

    def action(self, signals: Signals) -> Array:
        """The policy's."""
        return self._policy(self._input(signals))
