"""PPO on the task, one update at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.modules import GaussianDistribution
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict

from ballplate_control.arrays import Array, Mask
from ballplate_control.controllers.agent import AgentInterface
from ballplate_control.controllers.policy import Policy
from ballplate_eval.config import Config
from ballplate_eval.training.curriculum import Curriculum
from ballplate_eval.training.network import SymmetricMlp, feature_blocks
from ballplate_eval.training.privileged import BLOCKS, Privileged
from ballplate_eval.training.reward import REWARD_SCALE
from ballplate_eval.training.task import AgentSide, Task

#: The fraction of a run from a trained policy in which only the critic learns.
CRITIC_FIRST = 0.1
_GROUPS = {"actor": ["policy"], "critic": ["policy", "privileged"]}
#: A sound run's weights stay below 10.
MAX_WEIGHT = 1000.0


class Diverged(Exception):
    """The networks are of no more use."""


@dataclass(frozen=True)
class Update:
    """How one rollout went."""

    #: Mean reward a tick.
    reward: float
    #: Fraction of the ended episodes that dropped the ball.
    drop_rate: float
    value_loss: float


class Learner:
    """The actor, a privileged critic, and the episodes that they learn from."""

    def __init__(
        self, config: Config, seed: int, steps_done: int = 0, init: Policy | None = None
    ) -> None:
        """The actor starts as ``init``, if that is given."""
        # The networks are too small for a second thread to pay, and one thread repeats exactly.
        torch.set_num_threads(1)
        torch.manual_seed(int(np.random.default_rng([seed, steps_done]).integers(2**62)))
        self._settings = settings = config.training
        self.steps_per_update = settings.lanes * settings.rollout_ticks
        side = AgentSide(
            config.rig(), settings.lanes, AgentInterface(settings.features, settings.base)
        )
        self._curriculum, self._privileged = Curriculum(config), Privileged(settings.lanes)
        self._task = Task(config, settings.lanes, side, self._curriculum.physics)
        self._random = np.random.default_rng([seed, steps_done, 1])
        self._restart(np.ones(settings.lanes, bool))
        self._observation = self._observe()
        blocks = feature_blocks(settings.features)
        noise = {"class_name": GaussianDistribution, "learn_std": False}
        self.ppo = PPO(
            self._model("actor", 2, blocks, distribution_cfg=noise),
            self._model("critic", 1, [*blocks, *BLOCKS]),
            RolloutStorage("rl", settings.lanes, settings.rollout_ticks, self._observation, [2]),
            num_learning_epochs=settings.epochs,
            num_mini_batches=max(1, self.steps_per_update // settings.minibatch),
            gamma=settings.gamma,
            lam=settings.gae_lambda,
            entropy_coef=0.0,
            use_clipped_value_loss=False,
            schedule="fixed",
        )
        self.ppo.optimizer = torch.optim.Adam(
            self.ppo.optimizer.param_groups[0]["params"], fused=True
        )
        self._adapting = init is not None
        if init:
            self.ppo.actor.mlp.take_over(init.layers)

    def update(self, progress: float) -> Update:
        """Collect a rollout and learn from it. ``progress`` runs from 0 to 1 over the training."""
        settings = self._settings
        # A new critic knows nothing yet, and would lead a trained actor astray.
        for weights in self.ppo.actor.mlp.parameters():
            weights.requires_grad_(
                weights is not self.ppo.actor.mlp.offset
                and not (self._adapting and progress < CRITIC_FIRST)
            )
        self.ppo.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        std = settings.initial_std * (settings.final_std / settings.initial_std) ** progress
        self.ppo.actor.distribution.std_param.fill_(std)
        with torch.no_grad():
            reward, drops, ends = np.mean([self._step() for _ in range(settings.rollout_ticks)], 0)
            self.ppo.compute_returns(self._observation)
        try:
            losses, _ = self.ppo.update()
        except (ValueError, RuntimeError):  # torch refuses a distribution that is not finite
            self._require_sound()
            raise
        self._require_sound()
        return Update(float(reward / REWARD_SCALE), float(drops / (ends or 1)), losses["value"])

    def load(self, checkpoint: dict[str, Any]) -> None:
        """Go on from what ``ppo.save`` gave. Inputs that its critic lacked start with no weight."""
        first, critic = self.ppo.critic.mlp.first, checkpoint["critic_state_dict"]
        index = [each is first for each in self.ppo.optimizer.param_groups[0]["params"]].index(True)
        moments = checkpoint["optimizer_state_dict"]["state"][index]
        for state, key in ((critic, "mlp.first"), (moments, "exp_avg"), (moments, "exp_avg_sq")):
            state[key] = torch.nn.functional.pad(
                state[key], (0, 0, 0, len(first) - len(state[key]))
            )
        self.ppo.load(checkpoint, None, strict=True)

    def layers(self) -> list[tuple[Array, Array]]:
        """The actor's weights and biases."""
        return self.ppo.actor.mlp.exported()

    def _require_sound(self) -> None:
        for weights in (*self.ppo.actor.parameters(), *self.ppo.critic.parameters()):
            if not weights.abs().max() < MAX_WEIGHT:
                raise Diverged(f"a weight has grown to {weights.abs().max():.3g}")

    def _step(self) -> tuple[float, float, float]:
        action = self.ppo.act(self._observation).numpy().astype(np.float64)
        dropped, timed_out = self._task.advance(action)
        reward, ended = self._task.reward(), dropped | timed_out
        self._restart(ended)
        self._observation = self._observe()
        extras = {"time_outs": _tensor(timed_out & ~dropped)}
        self.ppo.process_env_step(self._observation, _tensor(reward), _tensor(ended), extras)
        return reward.mean(), dropped.sum(), ended.sum()

    def _restart(self, ended: Mask) -> None:
        episodes = {k: self._curriculum.next(self._random) for k in np.flatnonzero(ended).tolist()}
        self._task.start(episodes)
        for lane, episode in episodes.items():
            self._privileged.reset(lane, episode.draw)

    def _observe(self) -> TensorDict:
        groups = {"policy": _tensor(self._task.observe())}
        groups["privileged"] = _tensor(
            self._privileged(self._task.plant.world, self._task.reference)
        )
        return TensorDict(groups, batch_size=[self._settings.lanes])

    def _model(
        self, role: str, outputs: int, blocks: list[tuple[int, int]], **more: Any
    ) -> MLPModel:
        network = {"class_name": SymmetricMlp, "blocks": blocks, "width": self._settings.width}
        return MLPModel(self._observation, _GROUPS, role, outputs, network_cfg=network, **more)


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array.astype(np.float32))
