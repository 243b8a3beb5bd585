"""The protocol's plant as equations, independent of MuJoCo, for testing the controllers."""

import numpy as np

from ballplate_control.estimation.kalman import KalmanFilter
from ballplate_control.references.shapes import SHAPES, References
from ballplate_control.rig import Rig
from ballplate_control.tick import Tick

RIG = Rig()
DT = RIG.control.dt


def tick_at(position, velocity=(0, 0), target=(0, 0), tilt=(0, 0), lanes=1):
    """Lanes that hold ``target``."""
    references = References(SHAPES["hold"], [0] * lanes)
    references.parameters[:] = target
    position, velocity, tilt = (
        np.array([each] * lanes, float) for each in (position, velocity, tilt)
    )
    return Tick(position, position, velocity, tilt, references.preview(np.zeros(lanes)))


def closed_loop(step, seeds=(0,), ticks=300, gain=5.886, delay=2, lag=0.15, noise=0.002, kick=None):
    """Each tick's errors and commands, on the seeds' circles. ``kick`` is a tick and a speed."""
    lanes, random = len(seeds), np.random.default_rng(1)
    references, kalman = References(SHAPES["circle"], seeds), KalmanFilter(RIG.kalman, lanes)
    shifted, velocity, tilt = np.zeros((3, lanes, 2))
    commands, errors = [np.zeros((lanes, 2))] * delay, []
    for index in range(ticks):
        ball = shifted - RIG.ball.radius_m * tilt
        measured = ball + noise * random.standard_normal((lanes, 2))
        preview = references.preview(np.full(lanes, index * DT))
        command = step(Tick(measured, *kalman.step(measured, DT), tilt, preview))
        norm = np.linalg.norm(command, axis=1, keepdims=True)
        commands.append(command / np.maximum(norm / 0.15, 1))
        errors.append(np.linalg.norm(preview.position[:, 0] - ball, axis=1))
        if kick and index == kick[0]:
            velocity = velocity + kick[1]
        for _ in range(8):
            velocity = velocity + gain * np.sin(tilt) * DT / 8
            shifted = shifted + velocity * DT / 8
            change = (commands[index] - tilt) * (1 - np.exp(-DT / 8 / lag))
            tilt = tilt + change.clip(-DT / 8, DT / 8)
    return np.array(errors), np.array(commands[delay:])
