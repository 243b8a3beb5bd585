"""A checked benchmark request, and the batches of episodes that it is run in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import Literal

from pydantic import BaseModel, Field

from ballplate_control.controllers.factory import Blueprint, Classes, blueprint
from ballplate_control.controllers.policy import policy_in
from ballplate_control.controllers.registry import OWN_NODE
from ballplate_control.errors import UserError, unknown
from ballplate_control.graphs.graph import truth
from ballplate_control.references.lookup import find_shape
from ballplate_control.settings import Settings, setting
from ballplate_eval.benchmark.request import Request, split
from ballplate_eval.config import Config, differences, load_config
from ballplate_sim.domains import SUITES, Draw, draw

MAX_EPISODES = 2_000_000
#: A batch holds at most this many ticks over all its lanes, which bounds the memory.
MAX_BATCH_TICKS = 1_000_000
#: The report shows this episode of each controller.
EXAMPLE_DOMAIN, EXAMPLE_REFERENCE = "standard", "square"

#: Each controller by name. A user's own node has none.
Blueprints = Mapping[str, Blueprint]


class RunOptions(Settings):
    """The numbers and choices of a request."""

    episodes: int = setting(30, "", "Episodes a cell.", ge=1, le=100_000)
    seed: int = setting(0, "", "The first seed.", ge=0, le=2**62)
    lanes: int = setting(540, "", "Most episodes at once.", ge=1, le=100_000)
    threads: int = setting(0, "", "Physics threads.", ge=0, le=1024)
    sensing: Literal["position", "camera"] = setting("position", "", "What the estimator reads.")


@dataclass(frozen=True)
class Batch:
    """Episodes of one controller that run side by side, one a lane."""

    controller: str
    reference: str
    domains: Sequence[str]
    draws: Sequence[Draw]
    #: Whether it is the report's example, which is not scored.
    example: bool = False

    @property
    def seeds(self) -> list[int]:
        """Each lane's seed."""
        return [each.seed for each in self.draws]

    def cells(self) -> Iterator[tuple[str, slice]]:
        """Each domain, and its lanes."""
        first = 0
        for domain, group in groupby(self.domains):
            yield domain, slice(first, first := first + len(list(group)))

    def part(self, lanes: slice) -> "Batch":
        """Some of its episodes."""
        return replace(self, domains=self.domains[lanes], draws=self.draws[lanes])


class Plan(BaseModel):
    """All that decides a benchmark's results, but for the controllers' files."""

    controllers: list[str]
    domains: list[str]
    reference: str
    options: RunOptions = Field(alias="extent")
    config: Config
    baseline: str = ""
    #: Whether each episode's signals are kept.
    signals: bool = True

    @property
    def baseline_name(self) -> str:
        """What paired differences are taken from."""
        return self.baseline or ("pid" if "pid" in self.controllers else self.controllers[0])

    def set_baseline(self, name: str) -> None:
        """Choose it, unless the name is empty."""
        if name and name not in self.controllers:
            raise unknown("baseline", name, self.controllers)
        self.baseline = name or self.baseline

    def check_episode(self, domain: str, seed: int) -> None:
        """Refuse an episode that it does not hold."""
        if domain not in self.domains:
            raise unknown("domain", domain, self.domains[:30])
        if seed not in self.seeds:
            raise UserError(f"the run has seeds {self.seeds[0]} to {self.seeds[-1]}, not {seed!r}")

    @property
    def seeds(self) -> range:
        """The seeds of each cell."""
        return range(self.options.seed, self.options.seed + self.options.episodes)

    @property
    def episodes(self) -> int:
        """How many episodes it holds in all."""
        return len(self.controllers) * len(self.domains) * self.options.episodes

    def batches(self, controller: str, most: int = MAX_BATCH_TICKS) -> Iterator[Batch]:
        """A controller's episodes, in order, and at ``most`` so many at once."""
        alone = self.options.sensing == "camera" or controller == OWN_NODE
        fitting = MAX_BATCH_TICKS // self.config.episode.ticks
        lanes = 1 if alone else min(self.options.lanes, fitting, most)
        episodes = ((name, seed) for name in self.domains for seed in self.seeds)
        while chunk := list(islice(episodes, lanes)):
            draws = [draw(self.config.domains[name], seed) for name, seed in chunk]
            yield Batch(controller, self.reference, [name for name, _ in chunk], draws)

    def work(self, controller: str, most: int) -> Iterator[Batch]:
        """The same, and then the example."""
        yield from self.batches(controller, most)
        yield self.example(controller)

    def example(self, controller: str) -> Batch:
        """The episode that the report draws."""
        draws = [draw(self.config.domains[EXAMPLE_DOMAIN], self.options.seed)]
        return Batch(controller, EXAMPLE_REFERENCE, [EXAMPLE_DOMAIN], draws, example=True)


def make_plan(
    request: Request, config: Config | None = None, classes: Classes | None = None
) -> tuple[Plan, Blueprints]:
    """The plan and its controllers, or an error that says what is wrong with the request.

    ``config`` stands in for the request's file.
    """
    config = config or load_config(request.config)
    numbers = {name: getattr(request, name) for name in RunOptions.model_fields}
    domains = _domain_names(request, config)
    for name in domains:
        if name not in config.domains:
            raise unknown("domain", name, config.domains)
    _check_controllers(request)
    find_shape(request.reference, config.plate)
    plan = Plan(
        controllers=request.controller_names(),
        domains=domains,
        reference=request.reference,
        extent=RunOptions().changed(numbers, "argument"),
        config=config,
        signals=truth("signals", request.signals),
    )
    plan.set_baseline(request.baseline)
    policies = {name: policy_in(file) for name, file in request.policies().items()}
    return check_size(plan), {
        name: blueprint(name, config, policies.get(name), classes)
        for name in plan.controllers
        if name != OWN_NODE
    }


def check_size(plan: Plan) -> Plan:
    """The plan, unless it is too large."""
    if plan.episodes > MAX_EPISODES:
        raise UserError(f"{plan.episodes:,} episodes are more than the limit of {MAX_EPISODES:,}")
    return plan


def _domain_names(request: Request, config: Config) -> list[str]:
    if request.suite and request.suite not in SUITES:
        raise unknown("suite", request.suite, SUITES)
    if request.suite and split(request.domains):
        raise UserError("--suite and --domains both choose the domains; give one of them")
    if request.suite == "all":
        return list(config.domains)
    if request.suite:
        return SUITES[request.suite]
    if names := split(request.domains):
        groups = ([name] if name in config.domains else SUITES.get(name, [name]) for name in names)
        return list(dict.fromkeys(name for group in groups for name in group))
    return list(dict.fromkeys([*SUITES["published"], *differences(config).get("domains", {})]))


def _check_controllers(request: Request) -> None:
    names = split(request.controllers)
    if not names or not split(request.policy):
        raise UserError("controllers and policy cannot be empty")
    for name in names:
        if name.startswith("residual@"):
            raise UserError(f"unknown controller {name!r}; give each policy as --policy FILE")
    if (OWN_NODE in names) != bool(request.node.strip()):
        raise UserError("the controller 'node' goes with --node, the command that starts it")
    if request.policy != Request.of().policy and "residual" not in names:
        raise UserError("--policy is for the controller 'residual'; add it to --controllers")
