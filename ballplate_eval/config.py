"""The whole configuration: the rig, plus the sections that only simulation reads."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from ballplate_control.paths import user_path
from ballplate_control.rig import Rig
from ballplate_control.settings import Settings, setting
from ballplate_control.yaml_files import read_yaml
from ballplate_eval.runtime.files import replace_file
from ballplate_eval.training_settings import TrainingSettings
from ballplate_sim.domains import CHANGES, Domain, DomainSection, built_on, on_standard


class EpisodeSettings(Settings):
    """A benchmark episode."""

    ticks: int = setting(600, "", "Its length.", ge=2, le=108_000)
    settle_s: float = setting(5.0, "s", "When the settled metrics begin.", ge=0, le=3600)
    recovered_m: float = setting(
        0.01, "m", "The ball has recovered from a push once it stays this close.", gt=0, le=1
    )


class Config(DomainSection, Rig):
    """A file holds only what it changes."""

    episode: EpisodeSettings = EpisodeSettings()
    training: TrainingSettings = TrainingSettings()

    def rig(self) -> Rig:
        """The part that controllers may see. It holds no domain."""
        return Rig.model_construct(**{name: getattr(self, name) for name in Rig.model_fields})


#: A settings file, or the same as nested mappings.
GivenConfig = str | PathLike[str] | Mapping[str, Any] | None


def content_of(given: GivenConfig) -> dict[str, Any]:
    """What a user has typed."""
    if isinstance(given, Mapping):
        return dict(given)
    return read_yaml(user_path(given)) if given else {}


def load_config(given: GivenConfig) -> Config:
    """The protocol's configuration with a user's changes."""
    source = "config" if isinstance(given, Mapping) else str(given)
    return Config().changed(on_standard(content_of(given)), source)


def with_parameters(
    config: Config, name: str, parameters: Mapping[str, Any], source: str = "settings"
) -> Config:
    """The settings with these parameters of a named or built-in controller."""
    changes = {name: parameters}
    return config.changed(
        {"controllers": changes} if name in config.controllers else changes, source
    )


def write_config(path: Path, config: Config) -> None:
    """Write the file that :func:`load_config` turns into these settings."""
    replace_file(
        path, yaml.safe_dump(differences(config), sort_keys=False, allow_unicode=True).encode()
    )


def differences(config: Config) -> dict[str, Any]:
    """The nested values that are not the protocol's: all that a file must hold."""
    values = config.model_dump(mode="json")
    changes = _changed(values, Config().model_dump(mode="json") | {"domains": values["domains"]})
    domains, protocol = values["domains"], Domain().model_dump(mode="json")
    for name, keys in domains.items():
        base = protocol if name == "standard" else domains["standard"]
        unlisted, listed = (
            base | Domain(**built_on(name, in_file)).model_dump(mode="json", exclude_unset=True)
            for in_file in (False, True)
        )
        if keys != unlisted or name not in CHANGES:
            own = _changed(keys, listed)
            shortest = {
                key: low if low == high else [low, high] for key, (low, high) in own.items()
            }
            changes.setdefault("domains", {})[name] = shortest
    return changes


def _changed(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _changed(value, defaults[key]) if isinstance(value, dict) and defaults[key] else value
        for key, value in values.items()
        if value != defaults[key]
    }
