"""Training speed beside Stable-Baselines3, and adapting a policy beside training afresh.

    python benchmarks/training.py [speed] [adapt] [step]

Both learners get the same task, with MuJoCo in the loop. Stable-Baselines3 runs the published
recipe on the batched plant, which is faster for it than 16 separate environments, with whichever
number of torch threads suits it best.
"""

import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import torch
from measure import ballplate
from quality import run, table
from stable_baselines3 import PPO

from ballplate_control.controllers.agent import INPUTS
from ballplate_control.controllers.factory import make_controller
from ballplate_control.controllers.policy import load_policy
from ballplate_control.references.shapes import SHAPES, References
from ballplate_eval.benchmark.loop import Loop
from ballplate_eval.config import Config
from ballplate_eval.gym.sb3 import Batched
from ballplate_eval.training.learner import Learner
from ballplate_sim.domains import DOMAINS, draw
from ballplate_sim.plant import Plant

# Its lag and its rolling resistance lie outside the training ranges.
ODD_RIG = {
    "lag_s": 0.32,
    "delay_s": 0.0333,
    "rolling_resistance": 0.018,
    "noise_m": 0.001,
}


def speed():
    theirs = 0
    for threads in (1, 2):
        torch.set_num_threads(threads)
        recipe = {"n_steps": 1024, "batch_size": 256, "n_epochs": 10}
        model = PPO(
            "MlpPolicy",
            Batched("ballplate/Residual-v0", 16),
            policy_kwargs={"net_arch": [256, 256]},
            **recipe,
        )
        start = time.perf_counter()
        model.learn(3 * 16 * 1024)
        rate = model.num_timesteps / (time.perf_counter() - start)
        print(f"Stable-Baselines3, {threads} thread(s): {rate:,.0f} steps/s")
        theirs = max(theirs, rate)
    learner = Learner(Config().changed({"training": {"inputs": INPUTS["observer"]}}), 0)
    start = time.perf_counter()
    for _ in range(20):
        learner.update(0.0)
    ours = 20 * learner.steps_per_update / (time.perf_counter() - start)
    print(f"ballplate: {ours:,.0f} steps/s, {ours / theirs:.1f}x")


def adapt():
    """Record the odd rig, identify it, and train for it from the shipped policy and from nothing."""
    sys.path.append(str(Path(__file__).parents[1] / "test/support"))
    from rig_bags import record

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        record(folder / "bag", "figure8", 60, **ODD_RIG).close()
        ballplate("identify", folder / "bag")
        policies = ["--policy", "shipped"]
        for name, start in (("adapted", ("--init", "shipped")), ("afresh", ())):
            cost = ballplate(
                "train", "--config", folder / "bag/domain.yaml", "--out", folder / name, *start
            )
            print(f"{name}: {cost}", flush=True)
            policies += ["--policy", folder / name / "policy.npz"]
        table(run(*policies, "--episodes", 300, domains={"odd": ODD_RIG}), "The true rig")


def step():
    rig, policy = Config(), load_policy()
    loop = Loop(
        rig, Plant(rig, [draw(DOMAINS["standard"], 0)], 1), References(SHAPES["circle"], [0])
    )
    tick, controller = loop.sense(), make_controller("residual", rig, 1, policy)
    observation = np.zeros((1, len(policy.info.observation)))
    for name, call in (
        ("network alone", lambda: policy(observation)),
        ("PID, observer, features, network and limit", lambda: controller.step(tick)),
    ):
        print(
            f"one lane, {name}: {np.median(timeit.repeat(call, number=100, repeat=20)) * 10:.3f} ms"
        )


if __name__ == "__main__":
    for part in (speed, adapt, step):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
