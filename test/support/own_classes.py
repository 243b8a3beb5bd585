"""A user's controller with parameters, and a user's metrics."""

import numpy as np


class Pd:
    """With an integrator, and a queue that no one else can reset."""

    def __init__(self, rig, lanes, kp=0.5, kd=0.45, wait=0, label="pd"):
        self.kp, self.kd = kp, kd
        self.queue, self.integral = [np.zeros((lanes, 2))] * wait, np.zeros((lanes, 2))

    def step(self, tick):
        error = np.nan_to_num(tick.reference.position[:, 0] - tick.position)
        rate = np.nan_to_num(tick.reference.velocity[:, 0] - tick.velocity)
        self.integral += 0.005 * error.clip(-0.02, 0.02)
        self.queue.append(self.kp * error + self.kd * rate + self.integral)
        return self.queue.pop(0)


class Needy:
    def __init__(self, rig, lanes, gain):
        self.gain = gain


def effort(episode):
    return np.hypot(episode.command_x_rad, episode.command_y_rad).mean()


def broken(episode):
    return episode["no such column"]
