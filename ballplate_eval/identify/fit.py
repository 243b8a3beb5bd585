"""Fitting a rig's physics to an ordinary balancing run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.signal import savgol_filter

from ballplate_control.arrays import Array, dot, limit_norm
from ballplate_control.errors import UserError
from ballplate_control.estimation.rolling import heading
from ballplate_control.geometry import GRAVITY
from ballplate_control.rig import Rig
from ballplate_control.tick import ControlSettings
from ballplate_eval.bags.recording import Segment
from ballplate_sim.servo import Servo

DELAY_SEARCH_S = 0.5
#: Delay and lag are fitted to this much of the longest segment.
ACTUATOR_S = 120.0
#: The ball's motion is fitted in windows of this length, each with its own start.
WINDOW_S, MIN_WINDOWS = 4.0, 3
#: A window counts if the ball rolls faster than this (m/s) for most of it: at rest it sticks.
MIN_SPEED = 0.012
#: The largest relative standard error of the gain that is reported.
MAX_GAIN_ERROR = 0.06
HOLLOW_BALL = 0.6
_MORE_MOTION = (
    "too little motion to tell: {}. Record a minute on a figure-8 or a square, "
    "with size_m 0.08 or more and period_s 10 or less"
)


@dataclass(frozen=True)
class Identified:
    """A rig's physics."""

    #: The ball's acceleration per radian of tilt (m/s²), and its standard error.
    gain: float
    gain_error: float
    #: The same in the keys of a domain.
    domain: dict[str, float]


@dataclass(frozen=True)
class _Samples:
    """One lane on an even clock. Each array is ``(ticks, 2)``; ``ball`` is NaN where unseen."""

    command: Array
    tilt: Array
    ball: Array
    #: The tilt when each picture was taken.
    exposed: Array


def identify(rig: Rig, segments: Sequence[Segment]) -> Identified:
    """Fit all segments together. Of a benchmark's bag, the first episode is used."""
    dt = rig.control.dt
    runs = [_even(rig, segment) for segment in (segments[:1] if segments[0].seeded else segments)]
    # The drag's direction is known better once the gain is, so the fit is repeated.
    gain = HOLLOW_BALL * GRAVITY
    for _ in range(3):
        windows = [window for run in runs for window in _windows(run, dt, gain)]
        if len(windows) < MIN_WINDOWS:
            raise UserError(_MORE_MOTION.format("the ball hardly rolled"))
        (gain, drag, *lean), gain_error = _fit_ball(windows)
    if not gain_error < MAX_GAIN_ERROR * gain:
        raise UserError(
            _MORE_MOTION.format(f"the gain is {gain:.1f} ± {gain_error:.1f} m/s² a radian")
        )
    delay_s, lag_s = _fit_actuator(max(runs, key=lambda run: len(run.tilt)), rig.control)
    seen = np.concatenate([np.isfinite(run.ball[:, 0]) for run in runs])
    # Fourth differences leave only the noise, with 70 times its variance.
    rough = np.concatenate([np.diff(run.ball, 4, axis=0) for run in runs])
    domain = {
        "delay_s": delay_s + rig.camera.latency_s,
        "lag_s": lag_s,
        "gravity_scale": gain / (HOLLOW_BALL * GRAVITY),
        "rolling_resistance": max(drag / gain, 0.0),
        "tilt_bias_rad": math.hypot(*lean) / gain,
        "noise_m": math.sqrt(np.nanmean(rough**2) / 70),
        "frame_loss": float(1 - seen.mean()),
    }
    return Identified(gain, gain_error, domain)


def _even(rig: Rig, segment: Segment) -> _Samples:
    """Ticks are evenly spaced but for jitter, so only the camera's latency needs resampling."""
    end = np.flatnonzero(np.append(True, np.isfinite(segment.measured[:, 0, 0])))[-1]
    times, tilt = segment.times[:end], segment.trace.tilt[:end, 0]
    exposed = _sample(tilt, times, times - rig.camera.latency_s) if end else tilt
    command = limit_norm(segment.command[:end, 0], rig.control.tilt_limit_rad)
    return _Samples(command, tilt, segment.measured[:end, 0] + rig.ball.radius_m * exposed, exposed)


def _sample(values: Array, times: Array, at: Array) -> Array:
    return np.column_stack([np.interp(at, times, column) for column in values.T])


def _windows(run: _Samples, dt: float, gain: float) -> list[tuple[Array, Array]]:
    """Regressors and targets of y = y0 + v0 t + ∬ (gain tilt - drag heading + lean)."""
    length, seen = round(WINDOW_S / dt), np.isfinite(run.ball[:, 0])
    if seen.sum() < length:
        return []
    ticks = np.arange(len(seen), dtype=np.float64)
    filled = _sample(run.ball[seen], ticks[seen], ticks)
    # Quick changes of velocity come from the tilt; only the rest is smoothed out of the noise.
    driven = gain * cumulative_trapezoid(run.exposed, dx=dt, axis=0, initial=0)
    rest = filled - cumulative_trapezoid(driven, dx=dt, axis=0, initial=0)
    velocity = driven + savgol_filter(rest, round(1 / dt) | 1, 3, deriv=1, delta=dt, axis=0)
    lean = np.broadcast_to(np.eye(2), (len(seen), 2, 2))
    forces = np.concatenate([np.stack([run.exposed, -heading(velocity)], axis=2), lean], axis=2)
    # A turning plate flings the ball outwards, by k (position . rate) rate, whatever gravity is.
    rate = np.diff(run.exposed, axis=0) / dt
    flung = HOLLOW_BALL * dot(filled[1:], rate) * rate
    drift = cumulative_trapezoid(dt * np.cumsum([(0, 0), *flung], axis=0), dx=dt, axis=0, initial=0)
    ball, windows = run.ball - drift, []
    for start in range(0, len(seen) - length + 1, length // 2):
        part = slice(start, start + length)
        rolling = np.linalg.norm(velocity[part], axis=1) > MIN_SPEED
        if rolling.mean() < 0.8 or seen[part].mean() < 0.5:
            continue
        once = cumulative_trapezoid(forces[part], dx=dt, axis=0, initial=0)
        twice = cumulative_trapezoid(once, dx=dt, axis=0, initial=0)
        columns = np.concatenate([twice, ball[part, :, None]], axis=2)[seen[part]]
        # Taking a straight line out of each column removes y0 and v0.
        line, _ = np.linalg.qr(np.vander(ticks[:length][seen[part]], 2))
        flat = columns.reshape(len(line), -1)
        rows = (flat - line @ (line.T @ flat)).reshape(-1, 5)
        windows.append((rows[:, :4], rows[:, 4]))
    return windows


def _fit_ball(windows: Sequence[tuple[Array, Array]]) -> tuple[list[float], float]:
    """Gain, drag and lean, and the gain's jackknife error. Windows that fit badly count less."""
    normal = np.array([x.T @ x for x, _ in windows])
    right = np.array([x.T @ y for x, y in windows])
    weights = np.ones(len(windows))
    for _ in range(5):
        total, pull = np.tensordot(weights, normal, 1), weights @ right
        solution = np.linalg.pinv(total) @ pull
        used, fit_error = weights, np.array([np.mean((y - x @ solution) ** 2) for x, y in windows])
        weights = np.minimum(1.0, (1.5 * np.median(fit_error) / (fit_error + 1e-18)) ** 2)
    others = (
        np.linalg.pinv(total - used[:, None, None] * normal)
        @ (pull - used[:, None] * right)[..., None]
    )
    # Windows overlap by half, so there are half as many independent ones.
    error = math.sqrt(2 * (len(windows) - 1) * others[:, 0, 0].var())
    return solution.tolist(), error


def _fit_actuator(run: _Samples, control: ControlSettings) -> tuple[float, float]:
    """The delay and lag with which the commands best give the measured tilt: coarse, then fine."""
    delays, lags = np.arange(0, DELAY_SEARCH_S, control.dt / 2), np.geomspace(0.005, 1.5, 24)
    delay_s, lag_s = _best_actuator(run, control, delays, lags)
    delays = (delay_s + control.dt * np.linspace(-0.6, 0.6, 13)).clip(0)
    return _best_actuator(run, control, delays, lag_s * np.geomspace(2 / 3, 1.5, 41))


def _best_actuator(
    run: _Samples, control: ControlSettings, delays: Array, lags: Array
) -> tuple[float, float]:
    """Simulates a rate-limited lag for every pair at once, in four substeps a tick."""
    ticks, substep = np.arange(len(run.tilt), dtype=np.float64), control.dt / 4
    used = ticks[: round(ACTUATOR_S / control.dt)]
    commands = np.stack(
        [_sample(run.command, ticks, used - d / control.dt) for d in delays], axis=1
    )
    start = np.tile(run.tilt[0], (len(lags), len(delays), 1))
    servo, fit_error = Servo(start, substep, control.tilt_rate_limit_rad_s), np.zeros_like(start)
    for index, lag_s in enumerate(lags):
        servo.reset(index, {"lag_s": lag_s})
    for command, measured in zip(commands, run.tilt, strict=False):
        fit_error += np.abs(servo.position - measured)
        for _ in range(4):
            servo.step(command)
    lag, delay = np.unravel_index(fit_error.sum(axis=2).argmin(), fit_error.shape[:2])
    return float(delays[delay]), float(lags[lag])
