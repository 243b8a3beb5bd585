"""Which episodes an environment runs, by its options and its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np

from ballplate_control.errors import UserError, unknown
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import SHAPES, Shape
from ballplate_eval.config import Config
from ballplate_eval.training.curriculum import Curriculum
from ballplate_eval.training.task import Assignment
from ballplate_sim.domains import LIMITS, SUITES, Domain, draw
from ballplate_sim.plant import SUBSTEPS

#: A domain's name, a suite's, several names, or keys to add to ``standard``.
GivenDomain = str | Sequence[str] | Mapping[str, Any] | None
GivenReference = str | PathLike[str] | None


@dataclass(frozen=True)
class Choice:
    """With domains, the episodes are the benchmark's. Without, they are those of training."""

    config: Config
    curriculum: Curriculum
    #: The keys that the user's settings hold in each section.
    typed: Mapping[str, Any]
    domains: Sequence[Domain] = ()
    shape: Shape | None = None

    @staticmethod
    def of(config: Config, content: Mapping[str, Any]) -> "Choice":
        """What the settings choose. ``content`` is what the user typed of them."""
        typed = {
            key: content.get(key) or {} for key in ("domains", "episode", "reference", "training")
        }
        domains = [] if "ranges" in typed["training"] else list(typed["domains"])
        shape = _shape_in(config, typed["reference"])
        return Choice(
            config, Curriculum(config), typed, [config.domains[n] for n in domains], shape
        )

    def but(self, domain: GivenDomain, reference: GivenReference) -> "Choice":
        """The same with these, where they are given."""
        return replace(
            self,
            domains=self.domains if domain is None else self._domains(domain),
            shape=self.shape
            if reference is None
            else find_shape(fspath(reference), self.config.plate),
        )

    @property
    def physics(self) -> tuple[int, float]:
        """The fewest substeps, and the most ``gravity_scale``."""
        if not self.domains:
            return self.curriculum.physics
        substeps = self.typed["training"].get("substeps") and self.config.training.substeps
        return substeps or SUBSTEPS, LIMITS["gravity_scale"][1]

    def next(self, random: np.random.Generator, seed: int | None = None) -> Assignment:
        """An episode. Without a ``seed`` it has one of training's."""
        episode = self.curriculum.next(random)
        lengths = self.typed["training"].keys() & {"shortest_episode_s", "longest_episode_s"}
        if "ticks" in self.typed["episode"] or (self.domains and not lengths):
            episode = replace(episode, ticks=self.config.episode.ticks)
        if self.domains:
            domain = self.domains[int(random.integers(len(self.domains)))]
            drawn = draw(domain, episode.draw.seed if seed is None else seed)
            episode = replace(episode, draw=drawn, shape=find_shape("circle", self.config.plate))
        return replace(episode, shape=self.shape or episode.shape)

    def _domains(self, given: GivenDomain) -> list[Domain]:
        known = self.config.domains
        if isinstance(given, Mapping):
            return [known["standard"].changed(given, "domain")]
        if isinstance(given, str):
            given = [given] if given in known else SUITES.get(given, given.split(","))
        for name in given if isinstance(given, Sequence) and given else [given]:
            if not isinstance(name, str) or name not in known:
                raise unknown("domain", str(name), [*known, *SUITES])
        return [known[name] for name in given or ()]


def _shape_in(config: Config, typed: Mapping[str, Any]) -> Shape | None:
    """The path of the section ``reference``. What it leaves out is drawn, as in a benchmark."""
    if not typed.keys() & {"shape", "size_m", "period_s", "target"}:
        return None
    given = config.reference
    name = given.shape if typed.keys() & {"shape", "target"} else "circle"
    shape = find_shape(name, config.plate)
    if name not in SHAPES:
        return shape
    keys = ("target", "target") if name == "hold" else ("size_m", "period_s")
    values = given.target if name == "hold" else (given.size_m, given.period_s)
    first, second = (
        (value, value) if key in typed else drawn
        for key, value, drawn in zip(keys, values, shape.ranges, strict=True)
    )
    if max(map(abs, (*first, *second) if name == "hold" else first)) >= config.plate.size_m / 2:
        raise UserError(f"reference.{keys[0]}: the path is off the plate")
    return replace(shape, ranges=(first, second))
