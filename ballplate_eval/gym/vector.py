"""Many environments as the lanes of one batched plant."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ballplate_control.arrays import Array, Mask
from ballplate_control.controllers.agent import RESIDUAL, Agent, AgentInterface
from ballplate_control.controllers.features import LIMIT, columns
from ballplate_control.errors import UserError, unknown
from ballplate_eval.config import GivenConfig, content_of, load_config
from ballplate_eval.gym.choice import Choice, GivenDomain, GivenReference
from ballplate_eval.gym.filming import Filming
from ballplate_eval.gym.rewinding import Rewindable
from ballplate_eval.training.reward import REWARD_SCALE
from ballplate_eval.training.task import AgentSide, Assignment, Task
from ballplate_sim.actuator import values_run
from ballplate_sim.domains import KEYS
from ballplate_sim.world import BALL_VELOCITY

Info = dict[str, Any]
MAX_ENVS = 16_384
METADATA: Info = {"render_modes": ["rgb_array"], "render_fps": 30}
_RESET_OPTIONS = ("domain", "reference", "seed", "reset_mask")
_DRAWN = np.dtype([("seed", np.int64), *((key, np.float64) for key in KEYS)])


class PlateVectorEnv(VectorEnv):
    """The manual's page on agents describes the options."""

    metadata: Info = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _task: Task
    #: Which environments' episodes ended on the last step.
    _ended: Mask

    def __init__(
        self,
        num_envs: int = 1,
        config: GivenConfig = None,
        *,
        kind: str = RESIDUAL,
        domain: GivenDomain = None,
        reference: GivenReference = None,
        inputs: str | Sequence[str] | None = None,
        base: str | None = None,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> None:
        if not (isinstance(num_envs, int | np.integer) and 1 <= num_envs <= MAX_ENVS):
            raise UserError(f"num_envs should be from 1 to {MAX_ENVS:,}, got {num_envs!r}")
        if render_mode not in (None, "rgb_array"):
            raise unknown("render_mode", str(render_mode), ["rgb_array", "None"])
        self.num_envs, self.render_mode = num_envs, render_mode
        self._config = settings = load_config(config)
        self._mode = AutoresetMode(autoreset_mode)
        self.metadata = METADATA | {
            "autoreset_mode": self._mode,
            "render_fps": settings.control.rate_hz,
        }
        base = base or (settings.training.base if kind == RESIDUAL else None)
        inputs = (settings.training.inputs or "observer") if inputs is None else inputs
        self._interface = AgentInterface.of(kind, inputs, base)
        self._choice = Choice.of(settings, content_of(config)).but(domain, reference)
        #: The name of each number of an observation.
        self.observation_names = columns(self._interface.features)
        self.single_observation_space = Box(
            -LIMIT, LIMIT, (len(self.observation_names),), np.float32
        )
        self.single_action_space = Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._filming = Filming(settings) if render_mode else None
        self._drawn = np.zeros(num_envs, _DRAWN)
        self._build(self._choice.physics)

    def controller(self, function: Callable[[Array], Any], batched: bool = True) -> Agent:
        """A controller of ``function(observations) -> actions``, which is fed as it is here."""
        return Agent(function, self._interface, batched)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Start a new episode in every environment, or in those of ``reset_mask``."""
        options = options or {}
        for key in options.keys() - set(_RESET_OPTIONS):
            raise unknown("reset option", key, _RESET_OPTIONS)
        choice = self._choice.but(options.get("domain"), options.get("reference"))
        mask = self._checked_mask(options.get("reset_mask"))
        seeds = _checked_seeds(options.get("seed"), self.num_envs, choice)
        if choice.physics != self._physics:
            if not mask.all():
                raise UserError(
                    "with reset_mask, give a domain to the whole environment, or to none"
                )
            self._build(choice.physics)
        super().reset(seed=seed)
        lanes = np.flatnonzero(mask).tolist()
        return self._start_now({k: choice.next(self.np_random, seeds[k]) for k in lanes})

    def step(self, actions: Array) -> tuple[Array, Array, Mask, Mask, Info]:
        """A drop terminates an episode, and its time running out truncates it.

        As in the benchmark, a tick is scored on the state before its command acts.
        """
        if not self._task.assignments or (
            self._mode is AutoresetMode.DISABLED and self._ended.any()
        ):
            raise ResetNeeded("call reset before step, and for each environment that has ended")
        if (actions := np.array(actions, np.float64)).shape != (self.num_envs, 2):
            raise UserError(f"an action is two numbers for each environment, got {actions.shape}")
        reward, going = self._task.reward(), ~self._ended
        dropped, timed_out = self._task.advance(actions)
        dropped, timed_out = going & dropped & ~timed_out, going & timed_out
        reward = (
            np.where(going, reward, 0.0)
            - dropped * REWARD_SCALE * self._config.training.reward.drop
        )
        restarted = self._draw(self._ended)
        self._task.start(restarted)
        observation, info = self._observe(restarted)
        self._ended = ended = dropped | timed_out
        if self._mode is AutoresetMode.SAME_STEP and ended.any():
            last = np.full(self.num_envs, None)
            for lane in np.flatnonzero(ended):
                last[lane] = observation[lane]
            final = {
                "final_obs": last,
                "_final_obs": ended.copy(),
                "final_info": info,
                "_final_info": ended.copy(),
            }
            observation, info = self._start_now(self._draw(ended))
            info |= final
        return observation, reward, dropped, timed_out, info

    def render(self) -> tuple[Array, ...] | None:
        """An RGB picture of each environment."""
        if self._filming and not self._task.assignments:
            raise ResetNeeded("call reset before render")
        return self._filming.draw(self._task) if self._filming else None

    def close_extras(self, **_: Any) -> None:
        """Free the OpenGL context."""
        if self._filming:
            self._filming.close()

    def _build(self, physics: tuple[int, float]) -> None:
        side = AgentSide(self._config.rig(), self.num_envs, self._interface)
        if self.num_envs > 1:
            side = Rewindable(side, 64 if self._mode is AutoresetMode.NEXT_STEP else 1)
        self._task, self._physics = Task(self._config, self.num_envs, side, physics), physics
        self._ended = np.zeros(self.num_envs, bool)

    def _draw(self, mask: Mask) -> dict[int, Assignment]:
        return {lane: self._choice.next(self.np_random) for lane in np.flatnonzero(mask).tolist()}

    def _start_now(self, episodes: Mapping[int, Assignment]) -> tuple[Array, Info]:
        """Within a tick that has been observed. The other lanes stay as they are."""
        if len(episodes) < self.num_envs and isinstance(self._task.side, Rewindable):
            self._task.side.rewind()
        self._task.start(episodes)
        self._ended[list(episodes)] = False
        return self._observe(episodes)

    def _observe(self, started: Mapping[int, Assignment]) -> tuple[Array, Info]:
        task, world = self._task, self._task.plant.world
        observation = task.observe().astype(np.float32)
        if self._filming:
            self._filming.add(world)
        for lane, each in started.items():
            self._drawn[lane] = (
                each.draw.seed,
                *values_run(each.draw.values, self._config.control).values(),
            )
        info = {
            "t_s": world.tick * world.dt,
            "ball_m": world.ball.copy(),
            "velocity_m_s": world.state[:, BALL_VELOCITY][:, :2].copy(),
            "reference_m": task.reference.position[:, 0].copy(),
            "tilt_rad": world.tilt.copy(),
            "seed": self._drawn["seed"].copy(),
            "domain": _with_masks({key: self._drawn[key].copy() for key in KEYS}, self.num_envs),
        }
        return observation, _with_masks(info, self.num_envs)

    def _checked_mask(self, given: Any) -> Mask:
        mask = np.ones(self.num_envs, bool) if given is None else np.asarray(given)
        if mask.shape != (self.num_envs,) or mask.dtype != bool or not mask.any():
            raise UserError(f"reset_mask should be {self.num_envs} booleans, at least one true")
        if not (mask.all() or self._task.assignments):
            raise ResetNeeded("reset all the environments before some of them")
        return mask


def _with_masks(info: Info, count: int) -> Info:
    """Gymnasium wants to be told which environments have each entry."""
    every = np.ones(count, bool)
    return info | {f"_{key}": every for key in info}


def _checked_seeds(given: Any, count: int, choice: Choice) -> Sequence[int | None]:
    """One seed counts up over the environments."""
    if given is None:
        return [None] * count
    if not choice.domains:
        raise UserError("the option seed picks an episode of the benchmark; give a domain too")
    seeds = np.asarray(given)
    if seeds.shape not in ((), (count,)) or seeds.dtype.kind not in "iu" or seeds.min() < 0:
        raise UserError("the option seed should be a whole number, or one for each environment")
    return (seeds if seeds.ndim else seeds + np.arange(count)).tolist()
