"""Declaring settings, and reading them from YAML.

A setting is declared once, with :func:`setting`. Files, ROS parameters, error messages and the
reference page all come from that declaration.
"""

import reprlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from ballplate_control.errors import UserError

S = TypeVar("S", bound="Settings")


def setting(default: Any, unit: str, description: str, **bounds: Any) -> Any:
    """Declare a setting. ``bounds`` are pydantic's: ``ge``, ``gt``, ``le``, ``max_length``..."""
    return Field(default, description=description, json_schema_extra={"unit": unit}, **bounds)


class Settings(BaseModel):
    """An immutable, validated group of settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; valid: {', '.join(cls.model_fields)}")
            if isinstance(value, bool) and cls.model_fields[key].annotation is not bool:
                raise ValueError(f"{key} cannot be yes or no")
        return values

    def changed(self: S, changes: Mapping[str, Any], source: str = "settings") -> S:
        """A copy with the nested ``changes`` applied. Errors name ``source`` and the key."""
        try:
            return self.model_validate(_merged(self.model_dump(), changes))
        except ValidationError as error:
            problems = "; ".join(_describe(problem) for problem in error.errors()[:5])
            raise UserError(f"{source}: {problems}") from None

    def leaves(self, prefix: str = "") -> Iterator[tuple[str, Any, FieldInfo]]:
        """The dotted name, value and declaration of every setting in and below this group."""
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, Settings):
                yield from value.leaves(f"{prefix}{name}.")
            else:
                yield prefix + name, value, field


class Versioned(BaseModel):
    """The one field that every stored format keeps."""

    format_version: int


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        # A section whose lines are all commented out reads as None, and changes nothing.
        nested = isinstance(base.get(key), Mapping) and isinstance(value, Mapping | None)
        result[key] = _merged(base[key], value or {}) if nested else value
    return result


def _describe(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] in ("model_type", "dict_type"):
        text = f"expected 'key: value' entries, got {reprlib.repr(problem['input'])}"
    else:
        text = f"{problem['msg'].removeprefix('Input ')}, got {reprlib.repr(problem['input'])}"
    key = ".".join(str(part) for part in problem["loc"])
    return f"{key}: {text}" if key else text
