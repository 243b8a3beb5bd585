"""From a controller of your own to a paper's table: python examples/lqr_paper.py [EPISODES]"""

import sys

import numpy as np
from scipy.linalg import expm, solve_discrete_are

from ballplate_eval import run_benchmark, tune


class Smith:
    """An LQR on ball and tilt, with a Smith predictor across the delay."""

    def __init__(self, rig, lanes, delay_ticks=3, q_speed=0.1, r=0.5, ki=0.2, gain=5.9, lag_s=0.15):
        self.dt, self.limit = rig.control.dt, rig.control.tilt_limit_rad
        self.gain, self.ki, self.ahead_s = gain, ki, delay_ticks * self.dt
        # Per axis, the state is position, speed and tilt. The last column is the command's.
        rates = [[0, 1, 0, 0], [0, 0, gain, 0], [0, 0, -1 / lag_s, 1 / lag_s], [0, 0, 0, 0]]
        self.a, self.b = a, b = np.hsplit(expm(self.dt * np.array(rates))[:3], [3])
        p = solve_discrete_are(a, b, np.diag([1, q_speed, 0]), r)
        self.k = np.linalg.solve(r + b.T @ p @ b, b.T @ p @ a)
        self.sent, self.integral = [np.zeros((lanes, 1, 2))] * delay_ticks, np.zeros((lanes, 2))

    def step(self, tick):
        state = np.stack([tick.position, tick.velocity, tick.tilt], axis=1)
        for command in self.sent:  # where the commands on their way will have taken it
            state = self.a @ state + self.b @ command
        path, t = tick.reference, self.ahead_s
        x, v, a = path.position[:, 0], path.velocity[:, 0], path.acceleration[:, 0]
        wanted = np.stack([x + t * v + t * t / 2 * a, v + t * a, a / self.gain], axis=1)
        self.integral += self.ki * self.dt * np.nan_to_num(x - tick.position).clip(-0.02, 0.02)
        tilt = path.acceleration[:, 1] / self.gain + (self.k @ (wanted - state))[:, 0]
        tilt = np.nan_to_num(tilt + self.integral)
        tilt *= self.limit / np.linalg.norm(tilt, axis=1, keepdims=True).clip(self.limit)
        self.sent = [*self.sent, tilt[:, None]][1:]
        return tilt


episodes = int(sys.argv[1]) if sys.argv[1:] else 30
tuned = tune(Smith, ["full_dr", "lab"], episodes, generations=max(1, episodes // 3))
print(tuned.parameters)
controllers = {
    "LQR + Smith": tuned.controller,
    "LQR alone": tuned.controller | {"delay_ticks": 0},
    "residual": "residual",
}
run = run_benchmark(controllers, ["published", "rough"], episodes, baseline="residual")
(run.path / "paper.tex").write_text(run.to_latex(run.overall), encoding="utf-8")
print(run.verdict, f"Table: {run.path / 'paper.tex'}", sep="\n")
