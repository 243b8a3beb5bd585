"""A sweep's axes, and the plan that has a domain for each point of their grid."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from ballplate_control.errors import UserError, unknown
from ballplate_control.tick import ControlSettings
from ballplate_eval.benchmark.plan import Plan, check_size
from ballplate_sim.actuator import delay_run
from ballplate_sim.domains import KEYS

MAX_POINTS = 1000
_FORMS = "KEY=LOW:HIGH:COUNT or KEY=A,B,C"


#: Each key's values; or each axis as it is typed.
GivenGrid = Mapping[str, Iterable[float]] | Sequence[str] | str


class Axis(BaseModel):
    """A domain key or ``NAME.parameter``, and its values in rising order."""

    key: str
    values: list[float]

    @property
    def controller(self) -> str:
        """Whose parameter it is; empty for a domain key."""
        return self.key.rpartition(".")[0]


def parse_axes(grid: GivenGrid) -> list[Axis]:
    """One or two axes."""
    if isinstance(grid, Mapping):
        grid = [f"{key}={','.join(map(str, np.ravel(values)))}" for key, values in grid.items()]  # type: ignore[call-overload]
    axes = [_parse_axis(text) for text in ([grid] if isinstance(grid, str) else grid)]
    for axis in axes:
        if not np.isfinite(axis.values).all():
            raise UserError(f"{axis.key}: the values should be finite")
    if not 1 <= len(axes) <= 2 or len({axis.key for axis in axes}) < len(axes):
        raise UserError(f"give one or two different keys, each as {_FORMS}")
    if math.prod(len(axis.values) for axis in axes) > MAX_POINTS:
        raise UserError(f"the grid has more than the limit of {MAX_POINTS} points")
    return axes


def _parse_axis(text: str) -> Axis:
    key, _, values = text.partition("=")
    if key not in KEYS and "." not in key:
        raise unknown("domain key", key, [*KEYS, "NAME.parameter"])
    try:
        if ":" not in values:
            return Axis(key=key, values=sorted({float(value) for value in values.split(",")}))
        low, high, count = values.split(":")
        if not (float(low) < float(high) < math.inf and 2 <= int(count) <= MAX_POINTS):
            raise UserError(f"{text}: LOW must be below HIGH, and COUNT from 2 to {MAX_POINTS}")
        spaced = np.linspace(float(low), float(high), int(count))
        return Axis(key=key, values=sorted({float(f"{value:.6g}") for value in spaced}))
    except ValueError:
        raise UserError(f"{text}: expected {_FORMS}") from None


def as_run(axes: Sequence[Axis], control: ControlSettings) -> list[Axis]:
    """With delays rounded to ticks. Those that then agree become one."""
    return [
        Axis(key=axis.key, values=sorted({_rounded(each, control) for each in axis.values}))
        if axis.key == "delay_s"
        else axis
        for axis in axes
    ]


def _rounded(delay_s: float, control: ControlSettings) -> float:
    return float(f"{delay_run(delay_s, control):.6g}")


def table_of(axes: Sequence[Axis], control: ControlSettings) -> dict[str, dict[str, float]]:
    """By each point's name, the values that it runs with. An earlier release's name may differ."""
    return {
        name: {k: _rounded(v, control) if k == "delay_s" else v for k, v in point.items()}
        for name, point in points(axes).items()
    }


def points(axes: Sequence[Axis]) -> dict[str, dict[str, float]]:
    """Each grid point's domain name and values."""
    keys = [axis.key for axis in axes]
    grid = [
        dict(zip(keys, values, strict=True))
        for values in itertools.product(*(a.values for a in axes))
    ]
    return {
        " ".join(f"{key}={value:.10g}" for key, value in point.items()): point for point in grid
    }


def grid_plan(plan: Plan, axes: Sequence[Axis]) -> Plan:
    """The plan with its one domain replaced by the grid around it."""
    if len(plan.domains) != 1:
        raise UserError("a sweep starts from one domain")
    base = plan.config.domains[plan.domains[0]]
    domains = {
        name: base.changed({key: point[key] for key in point.keys() & set(KEYS)}, "grid")
        for name, point in points(axes).items()
    }
    config = plan.config.model_copy(update={"domains": domains})
    return check_size(plan.model_copy(update={"domains": list(domains), "config": config}))
