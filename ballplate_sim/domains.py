"""Domains: the physics that an episode runs under."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, StringConstraints, ValidationInfo, field_validator

from ballplate_control.arrays import Array
from ballplate_control.settings import Settings, setting
from ballplate_control.yaml_files import read_yaml

START_RADIUS_M = 0.02
FIRST_PUSH_S, PUSH_PERIOD_S = 6.0, 5.0
#: The protocol's random streams. The reference has 0, and the keys' values 1.
STREAMS = {"noise": 2, "frame_loss": 3, "push": 4}


def _as_range(value: Any) -> Any:
    pair = value if isinstance(value, list | tuple) else (value, value)
    if len(pair) != 2 or any(isinstance(end, bool) for end in pair):
        raise ValueError("expected a number or [low, high], with a point for decimals")
    return pair


KeyRange = Annotated[tuple[float, float], BeforeValidator(_as_range)]


def _key(value: float, unit: str, text: str, low: float, high: float) -> Any:
    """Declare a key: its value in ``standard``, and its least and greatest."""
    field = setting((value, value), unit, f"{text} From {low:g} to {high:g}.")
    field.json_schema_extra["limits"] = (low, high)
    return field


class Domain(Settings):
    """Each key is a number, or a pair [low, high] that is drawn uniformly per episode."""

    # A new key goes last, and does nothing in `standard`. Then no earlier result changes.
    gravity_scale: KeyRange = _key(1.0, "", "Times 9.81 m/s².", 0.05, 5)
    friction: KeyRange = _key(0.5, "", "Sliding friction of ball on plate.", 0.01, 3)
    rolling_resistance: KeyRange = _key(
        0.002, "", "The ball rests while tan(tilt) is below it.", 0, 0.1
    )
    ball_mass_kg: KeyRange = _key(0.0027, "kg", "The ball's mass.", 0.0005, 2)
    ball_inertia: KeyRange = _key(0.6667, "", "I / (m r²): 0.6667 is hollow, 0.4 solid.", 0.1, 1)
    noise_m: KeyRange = _key(0.002, "m", "Sigma of the measurement, per axis.", 0, 0.02)
    frame_loss: KeyRange = _key(0.0, "", "Chance of no measurement in a tick.", 0, 0.9)
    delay_s: KeyRange = _key(0.0667, "s", "Delay of the command, rounded to ticks.", 0, 1)
    lag_s: KeyRange = _key(0.15, "s", "The actuator's time constant.", 0, 2)
    tilt_bias_rad: KeyRange = _key(0.005, "rad", "Level error that the joints do not show.", 0, 0.1)
    push_m_s: KeyRange = _key(
        0.0, "m/s", "Speed that a push adds, at 6 s and every 5 s after.", 0, 2
    )
    camera_latency_s: KeyRange = _key(
        0.0, "s", "The measurement shows the ball this long ago.", 0, 0.5
    )
    camera_jitter_s: KeyRange = _key(
        0.0, "s", "Each frame's age varies by up to this either way.", 0, 0.1
    )
    outlier_rate: KeyRange = _key(0.0, "", "Chance that a measurement is 40 mm off.", 0, 0.5)
    dome_m: KeyRange = _key(
        0.0, "m", "Fall of the surface, centre to edge. Negative is a bowl.", -0.02, 0.02
    )
    waviness_rad: KeyRange = _key(
        0.0, "rad", "Slope of each of three waves in the surface.", 0, 0.05
    )
    imbalance_m: KeyRange = _key(0.0, "m", "Offset of the ball's centre of mass.", 0, 0.002)
    swing_s: KeyRange = _key(
        0.0, "s", "T in T² θ'' + `lag_s` θ' + θ = u: the arm can overshoot.", 0, 1
    )

    @field_validator("*")
    @classmethod
    def _check_range(cls, pair: KeyRange, info: ValidationInfo) -> KeyRange:
        low, high = LIMITS[str(info.field_name)]
        if pair[0] > pair[1]:
            raise ValueError(f"the range {list(pair)} is reversed; write [low, high]")
        for value in pair:
            if not low <= value <= high:
                raise ValueError(f"{value:g} is outside the limits, {low:g} to {high:g}")
        return pair


KEYS = tuple(Domain.model_fields)
#: The least and greatest value of each key.
LIMITS: dict[str, tuple[float, float]] = {
    key: field.json_schema_extra["limits"]  # type: ignore[index,misc]
    for key, field in Domain.model_fields.items()
}


def completed(ranges: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """Stored ranges with every key. One that they lack did not exist, so it had its default."""
    return {key: ranges.get(key, field.default) for key, field in Domain.model_fields.items()}


#: How each domain of a suite differs from `standard`.
_PUBLISHED: dict[str, dict[str, Any]] = {
    "standard": {},
    "slippery": {"friction": 0.2, "rolling_resistance": 0.0002},
    "sticky": {"friction": 0.9, "rolling_resistance": 0.01},
    "heavy_ball": {"ball_mass_kg": 0.005, "ball_inertia": 0.4},
    "low_gravity": {"gravity_scale": 0.5},
    "high_gravity": {"gravity_scale": 1.5},
    "noisy_vision": {"noise_m": 0.005},
    "high_latency": {"delay_s": 0.2},
    "full_dr": {
        "gravity_scale": (0.5, 1.5),
        "friction": (0.2, 0.9),
        "rolling_resistance": (0.0002, 0.01),
        "ball_mass_kg": (0.002, 0.005),
        "ball_inertia": (0.4, 0.6667),
        "noise_m": (0.0, 0.005),
        "delay_s": (0.0333, 0.2),
    },
}
_ROUGH: dict[str, dict[str, Any]] = {
    "slow_camera": {"camera_latency_s": 0.1},
    "flaky_camera": {"camera_latency_s": 0.05, "camera_jitter_s": 0.015, "outlier_rate": 0.01},
    "warped_plate": {"dome_m": 0.002, "waviness_rad": 0.002},
    "lopsided_ball": {"imbalance_m": 0.0002},
    "springy_arm": {"lag_s": 0.1, "swing_s": 0.1},
    "lab": {
        "camera_latency_s": (0.03, 0.1),
        "camera_jitter_s": (0.0, 0.01),
        "outlier_rate": (0.0, 0.005),
        "noise_m": (0.0005, 0.002),
        "dome_m": (-0.002, 0.002),
        "waviness_rad": (0.0, 0.002),
        "imbalance_m": (0.0, 0.0002),
        "delay_s": 0.0333,
        "lag_s": (0.06, 0.15),
        "swing_s": (0.02, 0.07),
        "rolling_resistance": (0.0002, 0.005),
    },
}
CHANGES = _PUBLISHED | _ROUGH
SUITES = {"published": list(_PUBLISHED), "rough": list(_ROUGH), "all": list(CHANGES)}
DOMAINS = {name: Domain(**changes) for name, changes in CHANGES.items()}


# Commas separate names on the command line, and control characters would garble a terminal.
DomainName = Annotated[str, StringConstraints(pattern=r"^[^,\x00-\x1f\x7f]{1,60}$")]


class DomainSection(Settings):
    """The ``domains`` of a file."""

    domains: dict[DomainName, Domain] = setting(
        DOMAINS, "", "Each is `standard` plus the keys given.", max_length=1000
    )


def built_on(name: str, in_file: bool) -> dict[str, Any]:
    """What a domain has beside ``standard`` and a file's keys.

    A file adds to one of the nine published domains. Any other name in it is the user's own.
    """
    return (_PUBLISHED if in_file else CHANGES).get(name, {})


def on_standard(content: dict[str, Any]) -> dict[str, Any]:
    """A file's content with every domain built on ``standard``, so a change to that reaches all."""
    given = content.get("domains")
    if not isinstance(given, dict) or not all(isinstance(v, dict | None) for v in given.values()):
        return content  # validation says what is wrong, if anything is
    standard = Domain().model_dump() | (given.get("standard") or {})
    domains = {
        name: standard | built_on(name, name in given) | (given.get(name) or {})
        for name in CHANGES | given
    }
    return content | {"domains": domains}


def load_domains(path: Path | None) -> dict[str, Domain]:
    """The benchmark's domains, and a file's."""
    given = on_standard(read_yaml(path) if path else {}).get("domains")
    return DomainSection().changed({"domains": given}, str(path)).domains


class BatchDomain(BaseModel):
    """What the simulator alone is told of a batch, on ``episode/domain``."""

    epoch: str
    #: The first lane's, and any others by name.
    domain: Domain
    others: dict[str, Domain] = {}
    threads: int


@dataclass(frozen=True)
class Draw:
    """What one seed makes of a domain."""

    seed: int
    #: A number for each domain key.
    values: dict[str, float]
    start_m: Array
    #: Unit vector along which gravity leans.
    bias_direction: Array

    def stream(self, purpose: str, *counters: int) -> np.random.Generator:
        """Random numbers for one purpose, which no other purpose disturbs."""
        number = STREAMS.get(purpose) or zlib.crc32(purpose.encode())
        return np.random.default_rng([self.seed, number, *counters])


def draw(domain: Domain, seed: int) -> Draw:
    """A seed's episode. Each key has its own random number, so no key disturbs another."""
    radius, start, bias, *fractions = (
        np.random.default_rng([seed, 1]).random(3 + len(KEYS)).tolist()
    )
    values = {
        key: low + (high - low) * fraction
        for (key, (low, high)), fraction in zip(domain, fractions, strict=True)
    }
    return Draw(seed, values, START_RADIUS_M * radius * direction(start), direction(bias))


def push_ticks(ticks: int, rate_hz: float) -> range:
    """The ticks during which a domain with ``push_m_s`` pushes the ball."""
    return range(round(FIRST_PUSH_S * rate_hz), ticks, round(PUSH_PERIOD_S * rate_hz))


def direction(turns: float) -> Array:
    """The unit vector at this fraction of a full turn."""
    return np.array([math.cos(math.tau * turns), math.sin(math.tau * turns)])
