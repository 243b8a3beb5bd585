"""Model-predictive control on the observer's estimate.

The plan is a few held tilts, starting when a command sent now can first act. It minimises the
position and velocity error at the reference's preview points, plus the changes of command, with
every tilt inside the limit. ADMM solves it in a fixed number of steps, from the last tick's answer.
"""

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes, limit_norm
from ballplate_control.base_rig import BaseRig
from ballplate_control.estimation.actuator_model import step_response
from ballplate_control.estimation.observer import Estimate, Observer
from ballplate_control.estimation.rolling import heading
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import PREVIEW_S, Tick

#: When each held tilt of the plan begins, after the delay.
KNOTS_S = np.array([0.0, 0.067, 0.167, 0.3, 0.5, 0.75, 1.05])
ADMM_STEPS = 8

_TIMES = PREVIEW_S[1:]
_SPANS = np.diff(PREVIEW_S)
#: Row j is plan[j] - plan[j - 1].
_DIFFERENCE = np.eye(len(KNOTS_S)) - np.eye(len(KNOTS_S), k=-1)


class MpcSettings(Settings):
    """Weights of the MPC's cost, beside a weight of 1 on the squared position error."""

    velocity_s: float = setting(0.177, "s", "Weight of the velocity error.", gt=0, le=10)
    smoothness: float = setting(0.0165, "m s/rad", "Weight of the command's rate.", gt=0, le=10)
    final: float = setting(2.42, "", "Factor on the errors at the horizon's end.", gt=0, le=100)
    admm_rho: float = setting(0.00699, "m² s/rad²", "The solver's step parameter.", gt=0, le=100)
    edge_m: float = setting(
        0.0206,
        "m",
        "Distance from the edge at which a predicted position is penalised.",
        gt=0,
        le=1,
    )
    edge_weight: float = setting(2.96, "", "Weight of positions that near the edge.", gt=0, le=1000)


class Mpc:
    """Delay-compensated, with reference preview and the tilt limit."""

    defaults = MpcSettings()
    tuned = tuple(MpcSettings.model_fields)

    def __init__(self, rig: BaseRig, lanes: int, weights: MpcSettings) -> None:
        control, ball_m, edge_m = rig.control, rig.ball.radius_m, rig.plate.size_m / 2
        self.observer = Observer(rig, lanes)
        self._limit, self._radius, self._rho = control.tilt_limit_rad, ball_m, weights.admm_rho
        self._safe_m, self._edge_weight = edge_m - weights.edge_m, weights.edge_weight
        spans = _SPANS * np.append(np.ones(len(_SPANS) - 1), weights.final)
        self._weights = np.concatenate([spans, weights.velocity_s**2 * spans])[:, None]
        rate_weights = weights.smoothness**2 / np.diff(KNOTS_S, prepend=-control.dt)
        self._first_rate_weight = rate_weights[0]
        self._fixed_cost = _DIFFERENCE.T @ (rate_weights[:, None] * _DIFFERENCE)
        self._fixed_cost += self._rho * np.eye(len(KNOTS_S))
        self._plan, self._dual = np.zeros((2, lanes, len(KNOTS_S), 2))

    def reset(self, lanes: Lanes = ALL) -> None:
        """Begin a new episode in these lanes."""
        self.observer.reset(lanes)
        self._plan[lanes] = self._dual[lanes] = 0.0

    def step(self, tick: Tick) -> Array:
        """The tilt command, in radians. A lost ball gives a level plate."""
        response, free = self._model(self.observer.step(tick), tick)
        reference = tick.reference
        target = np.concatenate([reference.position[:, 1:], reference.velocity[:, 1:]], axis=1)
        # Where the last plan runs near the edge, the target moves inwards.
        points = len(_TIMES)
        planned = free[:, :points] + response[:, :points] @ self._plan
        overrun = planned - planned.clip(-self._safe_m, self._safe_m)
        target[:, :points] -= np.tanh(overrun / 0.02) * (0.02 * self._edge_weight)

        weighted = (response * self._weights).swapaxes(1, 2)
        pull = weighted @ (target - free)
        pull[:, 0] += self._first_rate_weight * self.observer.actuator.commands[..., 0]
        self._solve(np.linalg.inv(weighted @ response + self._fixed_cost), pull)
        known = np.isfinite(tick.position[:, None] + self._plan)
        self._plan, self._dual = np.where(known, self._plan, 0), np.where(known, self._dual, 0)
        self.observer.record(self._plan[:, 0])
        return self._plan[:, 0].copy()

    def _model(self, estimate: Estimate, tick: Tick) -> tuple[Array, Array]:
        """Positions, then velocities, at the preview's times are ``free + response @ plan``."""
        ahead = np.maximum(_TIMES - estimate.delay_s, 0.0)[..., None]
        gain, tilt = estimate.gain[..., None], estimate.next_tilt[:, None]
        lagged, once, twice = step_response(
            np.maximum(ahead - KNOTS_S, 0), estimate.lag_s[..., None]
        )
        steps = np.concatenate([gain * twice - self._radius * lagged, gain * once], axis=1)
        drag = estimate.drag * heading(estimate.next_velocity + tick.reference.velocity[:, 2])
        acceleration = gain * tilt + (estimate.slope - drag)[:, None]
        velocity = estimate.next_velocity[:, None] + ahead * acceleration
        position = estimate.next_position[:, None] + ahead * (velocity - 0.5 * ahead * acceleration)
        once, twice = estimate.wobble.integrals(ahead[..., 0])
        bend = 0.5 * ahead * ahead * estimate.slope_rate[:, None]
        held = np.concatenate([position + twice + ahead / 3 * bend, velocity + once + bend], axis=1)
        return steps @ _DIFFERENCE, held - steps[..., :1] * tilt

    def _solve(self, inverse: Array, pull: Array) -> None:
        unlimited, inverse = inverse @ pull, self._rho * inverse
        for _ in range(ADMM_STEPS):
            relaxed = unlimited + inverse @ (self._plan - self._dual) + self._dual
            self._plan = limit_norm(relaxed, self._limit)
            self._dual = relaxed - self._plan
