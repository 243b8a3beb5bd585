"""An agent from Stable-Baselines3: python -m examples.sb3_agent [STEPS]

It trains on the batched environment, saves agent.zip in the working directory, and benchmarks it.
From then on it is the controller examples.sb3_agent:Agent, also on the twin and the rig.
"""

import sys
from functools import cache

from stable_baselines3 import PPO

from ballplate_control import agent_controller


@cache
def model():
    return PPO.load("agent.zip", device="cpu")


def act(observations):
    return model().predict(observations, deterministic=True)[0]


Agent = agent_controller(act, "Residual-v0", inputs="observer", batched=True)

if __name__ == "__main__":
    from ballplate_eval import run_benchmark
    from ballplate_eval.gym import episode_return
    from ballplate_eval.gym.sb3 import Batched

    steps = int(float(sys.argv[1])) if sys.argv[1:] else 3_000_000
    envs = Batched("ballplate/Residual-v0", num_envs=256)
    recipe = {"n_steps": 32, "batch_size": 512, "n_epochs": 3, "gamma": 0.97, "gae_lambda": 0.85}
    ppo = PPO("MlpPolicy", envs, 1e-3, policy_kwargs={"log_std_init": -1}, seed=0, **recipe)
    ppo.learn(steps).save("agent.zip")
    controllers = {"pid": "pid", "sb3": Agent, "residual": "residual"}
    episodes = 30 if steps > 1e5 else 1
    run_benchmark(controllers, episodes=episodes, metrics={"return": episode_return}).show()
else:
    model()  # now, and not within a tick
