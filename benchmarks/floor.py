"""The best start-up that a residual within its bound could give, on the benchmark's own seeds.

    python benchmarks/floor.py

Each episode's residual is optimised by gradient descent through an analytic model of the loop,
with the plant known and no noise. No policy knows that much. The optimum found is a local one.
"""

import numpy as np
import torch

from ballplate_control.references.shapes import SHAPES, References
from ballplate_control.rig import Rig
from ballplate_sim.domains import DOMAINS, SUITES, draw

SEEDS, TICKS, DT, RADIUS, EDGE = range(300), 75, 1 / 30, 0.02, 0.2285
PID = Rig().pid


def tensor(values):
    return torch.tensor(np.array(values), dtype=torch.float32)


def kalman_gains():
    covariance, kick = np.diag([0.002**2, 0.1**2]), np.array([DT**2 / 2, DT])
    transition = np.array([[1, DT], [0, 1]])
    yield 0.0, 0.0
    for _ in range(TICKS):
        covariance = transition @ covariance @ transition.T + 0.25 * np.outer(kick, kick)
        gain = covariance[0] / (covariance[0, 0] + 0.002**2)
        covariance = covariance - np.outer(gain, covariance[0])
        yield gain.tolist()


def main():
    torch.set_num_threads(1)
    draws = [draw(DOMAINS[name], seed) for name in SUITES["published"] for seed in SEEDS]
    value = {key: tensor([[each.values[key]] for each in draws]) for key in draws[0].values}
    gain = 9.81 * value["gravity_scale"] / (1 + value["ball_inertia"])
    bias = value["tilt_bias_rad"] * tensor([each.bias_direction for each in draws])
    delay, lanes = (value["delay_s"][:, 0] / DT).round().long(), len(draws)
    is_delay = [(delay == ticks).float()[:, None] for ticks in range(7)]
    rate = -torch.expm1(-DT / value["lag_s"])
    preview = References(SHAPES["circle"], [each.seed for each in draws]).preview(
        np.zeros(lanes), np.arange(TICKS) * DT
    )
    goal, speed, turn = (
        tensor(each).transpose(0, 1).contiguous() for each in vars(preview).values()
    )
    start = tensor([each.start_m for each in draws])

    def balls(actions):
        shifted, estimate, path = start, start, []
        velocity = estimated_velocity = tilt = integral = 0 * start
        commands = [0 * start] * 7
        for tick, (action, gains) in enumerate(zip(actions, kalman_gains(), strict=False)):
            path.append(ball := shifted - RADIUS * tilt)
            estimate = estimate + DT * estimated_velocity
            estimate, estimated_velocity = (
                old + k * (ball - estimate)
                for old, k in zip((estimate, estimated_velocity), gains, strict=True)
            )
            error = goal[tick] - estimate
            integral = (integral + PID.ki * DT * error.clamp(-0.02, 0.02)).clamp(-0.03, 0.03)
            command = PID.kp * error + integral + PID.kd * (speed[tick] - estimated_velocity)
            command = command + PID.kff * turn[tick] + 0.045 * action
            commands.insert(0, command / (command.norm(dim=1, keepdim=True) / 0.15).clamp(min=1))
            acting = sum(mask * each for mask, each in zip(is_delay, commands, strict=False))
            change = (rate * (acting - tilt)).clamp(-DT, DT)
            drag = (
                value["rolling_resistance"]
                * velocity
                / (velocity.norm(dim=1, keepdim=True) + 0.005)
            )
            acceleration = gain * (tilt + change / 2 + bias - drag)
            shifted = shifted + DT * (velocity + DT / 2 * acceleration)
            velocity, tilt = velocity + DT * acceleration, tilt + change
        return torch.stack(path)

    actions = torch.zeros(TICKS, lanes, 2, requires_grad=True)
    optimizer = torch.optim.Adam([actions], 0.15)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, 300)
    for _ in range(300):
        path = balls(actions)
        rmse = ((path - goal).square().sum((0, 2)) / 600).sqrt()
        overrun = (path.abs() - (EDGE - 0.002)).clamp(min=0).sum((0, 2))
        optimizer.zero_grad()
        (rmse + overrun).sum().backward()
        optimizer.step()
        schedule.step()
        actions.data.clamp_(-1, 1)
    dropped = (path.abs() > EDGE).any(2).any(0)
    for name, errors, drops in zip(
        SUITES["published"], rmse.detach().view(9, -1), dropped.view(9, -1), strict=True
    ):
        print(
            f"{name}: {1000 * errors.mean():.1f} mm; drops at seeds {drops.nonzero().flatten().tolist()}"
        )
    print(f"mean: {1000 * rmse.mean():.2f} mm, {dropped.sum()} drops")


if __name__ == "__main__":
    main()
