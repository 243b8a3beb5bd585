"""The whole configuration: the rig, plus the sections that only simulation reads."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints

from ballplate_control.rig import Rig
from ballplate_control.settings import Settings, read_yaml, setting
from ballplate_eval.training.settings import TrainingSettings
from ballplate_sim.domains import CHANGES, DOMAINS, Domain

# Commas separate names on the command line, and control characters would garble a terminal.
DomainName = Annotated[str, StringConstraints(pattern=r"^[^,\x00-\x1f\x7f]{1,60}$")]


class EpisodeSettings(Settings):
    """A benchmark episode."""

    ticks: int = setting(600, "", "Its length.", ge=2, le=108_000)
    settle_s: float = setting(5.0, "s", "When the settled metrics begin.", ge=0, le=3600)
    recovered_m: float = setting(
        0.01, "m", "The ball has recovered from a push once it stays this close.", gt=0, le=1
    )


class Config(Rig):
    """A file holds only what it changes."""

    episode: EpisodeSettings = EpisodeSettings()
    training: TrainingSettings = TrainingSettings()
    domains: dict[DomainName, Domain] = setting(
        DOMAINS, "", "Each is `standard` plus the keys given.", max_length=1000
    )

    def rig(self) -> Rig:
        """The part that controllers may see. It holds no domain."""
        return Rig.model_construct(**{name: getattr(self, name) for name in Rig.model_fields})


def load_config(path: Path | None) -> Config:
    """The protocol's configuration with a file's changes."""
    changes = read_yaml(path) if path else {}
    if isinstance(changes.get("domains"), dict):
        changes["domains"] = _on_standard(changes["domains"])
    return Config().changed(changes, str(path))


def _on_standard(given: dict[str, Any]) -> dict[str, Any]:
    """Every domain builds on ``standard``, so a change to that reaches them all."""
    if not all(isinstance(keys, dict | None) for keys in given.values()):
        return given  # validation says what is wrong
    standard = given.get("standard") or {}
    return {
        name: standard | CHANGES.get(name, {}) | (given.get(name) or {}) for name in CHANGES | given
    }
