"""Fitting how the arm follows its commands."""

from dataclasses import dataclass

import numpy as np

from ballplate_control.arrays import Array, limit_norm
from ballplate_control.tick import ControlSettings
from ballplate_eval.bags.recording import Segment
from ballplate_eval.identify.ball_path import BallPath, interpolated
from ballplate_sim.servo import Servo

#: The longest delay that is tried, and how much of the run is used.
DELAY_S, LENGTH_S = 0.5, 40.0
#: The steps of the lag (s) and of the swing's square (s²) that give the slopes.
_STEPS = np.array([1e-4, 1e-5])


@dataclass(frozen=True)
class ArmFit:
    """In the keys of a domain. The delay is whole ticks, as the simulator's is."""

    delay_s: float
    lag_s: float
    swing_s: float
    #: RMS per axis: the tilt that is left unexplained, and all of it.
    misfit_rad: float
    tilt_rad: float


def fit_arm(control: ControlSettings, segment: Segment, path: BallPath) -> ArmFit:
    """Robust Gauss-Newton steps on the lag and the swing, for every delay at once."""
    dt, ticks = control.dt, round(LENGTH_S / control.dt)
    times = np.arange(segment.times[0], segment.times[-1], dt)
    # The liveliest part of the run, since a plate at rest says nothing.
    motion = np.abs(np.diff(path.tilt(times), axis=0)).sum(axis=1).cumsum()
    first = int((motion[ticks:] - motion[:-ticks]).argmax()) if len(motion) > ticks else 0
    times, delays = times[first : first + ticks], np.arange(0, DELAY_S, dt)
    tilt, command = (
        path.tilt(times),
        limit_norm(segment.trace.command[:, 0], control.tilt_limit_rad),
    )
    commands = np.stack([interpolated(command, path.times, times - each) for each in delays], 1)
    guesses = np.tile([0.15, 0.002], (len(delays), 1))
    for _ in range(8):
        trials = guesses + np.vstack([[0, 0], np.diag(_STEPS)])[:, None]
        tilts = _simulate(control, commands, tilt[0], trials)
        misses = tilt.ravel() - tilts[0]
        slopes = ((tilts[1:] - tilts[0]) / _STEPS[:, None, None]).swapaxes(0, 1)
        scale = 5 * np.median(np.abs(misses), axis=1, keepdims=True) + 1e-9
        weighted = slopes / (1 + (misses / scale) ** 2)[:, None]
        step = np.linalg.pinv(weighted @ slopes.swapaxes(1, 2)) @ (weighted @ misses[..., None])
        # Where the swing would go below zero, only the lag moves.
        alone = (weighted[:, 0] * misses).sum(1) / ((weighted * slopes)[:, 0].sum(1) + 1e-30)
        pinned = (guesses[:, 1] == 0) & (step[:, 1, 0] < 0)
        step[pinned, 0, 0] = alone[pinned]
        guesses = (guesses + step[..., 0]).clip(guesses * (0.4, 0), 2.5 * guesses + (0, 0.002))
    best = int(np.abs(misses).mean(axis=1).argmin())
    lag_s, swing2 = trials[0, best].tolist()
    misfit = 1.25 * float(np.abs(misses[best]).mean())  # the RMS, were the misses normal
    return ArmFit(float(delays[best]), lag_s, swing2**0.5, misfit, float(tilt.std(axis=0).mean()))


def _simulate(control: ControlSettings, commands: Array, start: Array, trials: Array) -> Array:
    """The tilts ``(trials, delays, ticks x 2)`` for commands ``(ticks, delays, 2)``."""
    lanes, substeps = trials.reshape(-1, 2), 2
    servo = Servo(
        np.tile(start, (len(lanes), 1)), control.dt / substeps, control.tilt_rate_limit_rad_s
    )
    for lane, (lag_s, swing2) in enumerate(lanes.tolist()):
        servo.reset(lane, {"lag_s": lag_s, "swing_s": swing2**0.5})
    tilts = []
    for command in np.tile(commands, (1, len(trials), 1)):
        tilts.append(servo.position)
        for _ in range(substeps):
            servo.step(command)
    return np.stack(tilts, axis=1).reshape(*trials.shape[:2], -1)
