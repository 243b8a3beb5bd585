"""An identified rig beside a policy's ranges, and as a file for the other commands."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ballplate_eval.config import Config, write_config
from ballplate_sim.domains import LIMITS, Domain

#: The file's training ranges reach this factor below and above each identified value.
SPREAD = 1.5


def compare(
    values: Mapping[str, float], ranges: Mapping[str, tuple[float, float]]
) -> tuple[pd.DataFrame, list[str]]:
    """A table, and the keys that lie outside the ranges."""
    outside = [
        key for key, value in values.items() if not ranges[key][0] <= value <= ranges[key][1]
    ]
    columns = {
        "Key": list(values),
        "Found": [f"{value:.3g}" for value in values.values()],
        "Trained for": ["{:g} to {:g}".format(*ranges[key]) for key in values],
        "Inside": ["no" if key in outside else "yes" for key in values],
    }
    return pd.DataFrame(columns), outside


def write_domain_file(path: Path, name: str, values: Mapping[str, float], rig: Config) -> None:
    """The rig's own settings, the domain, and training ranges around it."""
    ranges = {
        key: sorted(_limited(key, v * each) for each in (1 / SPREAD, SPREAD))
        for key, v in values.items()
    }
    changes = {"domains": {name: domain_of(values).model_dump()}, "training": {"ranges": ranges}}
    write_config(path, rig.changed(changes, "--name"))


def domain_of(values: Mapping[str, float]) -> Domain:
    """The identified values, to three digits."""
    return Domain.model_validate({key: _limited(key, value) for key, value in values.items()})


def _limited(key: str, value: float) -> float:
    return float(f"{min(max(value, LIMITS[key][0]), LIMITS[key][1]):.3g}")
