"""Writes the settings' reference page and the files in ``config/`` from their declarations.

Run ``make docs`` after changing a setting.
"""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from ballplate_control.rig import Rig
from ballplate_control.settings import Settings
from ballplate_control.yaml_files import MAX_FILE_BYTES, MAX_VALUES
from ballplate_eval.config import Config
from ballplate_sim.domains import CHANGES, Domain

_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
_PROTOCOL_SECTIONS = ("arm", "plate", "ball", "control", "kalman", "pid", "pid_robust", "residual")
_NAMED = """\
controllers:  # Names for controllers with parameters.
  # soft: {use: pid, kp: 0.3}
"""
_INTRODUCTION = f"""\
# Settings

One YAML file serves every command (`--config FILE`), launch file and node (`config:=FILE`). It
holds only what it changes; [config/rig.yaml](../config/rig.yaml) is a template. The rig's nodes
ignore `domains`, `episode` and `training`. A file is UTF-8, of at most {MAX_FILE_BYTES:,} bytes,
and {MAX_VALUES:,} values with its aliases.
An unknown or repeated key, NaN, or a value past its limits is refused with the file and the key.

```yaml
pid: {{kp: 0.8}}
controllers:
  soft: {{use: pid, kp: 0.3}}
domains:
  my_lab: {{delay_s: 0.1, rolling_resistance: [0.002, 0.006]}}
```

A domain is `standard` plus the keys given, so a change to `standard` reaches every domain. Keys
given for one of the nine published domains are added to its changes. Any other name is your own
domain, and replaces a rough one of that name. A name has at most 60 characters and no comma.
`controllers` holds [names for controllers with parameters](experiments.md#names-and-parameters).

`make docs` writes this page from the declarations in the code.
"""


def generated_files() -> dict[str, str]:
    """Each file's path and content."""
    config = Config()
    sections = {name: value for name, value in config if isinstance(value, Settings)}
    tables = [
        _table(name, value) for name, value in (sections | {"domains.NAME": Domain()}).items()
    ]
    protocol = [_yaml(name, sections[name]) for name in (*_PROTOCOL_SECTIONS, "episode")]
    domains = textwrap.indent(_yaml("standard", Domain()), "  ") + "".join(
        f"  {name}: {_shown(keys)}\n" for name, keys in CHANGES.items() if keys
    )
    rig = [
        _yaml(name, sections[name], commented=True) for name in Rig.model_fields if name in sections
    ]
    rig.append(_NAMED)
    return {
        "docs/settings.md": "\n".join([_INTRODUCTION, *tables]),
        "config/protocol.yaml": "\n".join(
            [
                "# The benchmark's fixed values, which are the defaults.\n",
                *protocol,
                "domains:\n" + domains,
            ]
        ),
        "config/rig.yaml": "\n".join(
            ["# A rig file. Copy it, and uncomment the lines that differ on your rig.\n", *rig]
        ),
    }


def _table(name: str, section: Settings) -> str:
    rows = [
        f"| `{key}` | `{_shown(_short(value, section))}` | {_unit(field)} | {_limits(field)} "
        f"| {field.description} |"
        for key, value, field in section.leaves()
    ]
    head = ["| Key | Default | Unit | Limits | Meaning |", "|---|---|---|---|---|"]
    return "\n".join(
        [f"## `{name}`", "", str(section.__doc__).splitlines()[0], "", *head, *rows, ""]
    )


def _yaml(name: str, section: Settings, commented: bool = False) -> str:
    def lines() -> Iterator[str]:
        for key, value, field in section.leaves():
            unit = f" [{_unit(field)}]" if _unit(field) else ""
            entry = f"{'# ' if commented else ''}{key}: {_shown(_short(value, section))}"
            yield f"  {entry:<34}  # {field.description}{unit}\n"

    return f"{name}:\n" + "".join(lines())


def _short(value: Any, section: Settings) -> Any:
    return value[0] if isinstance(section, Domain) and value[0] == value[1] else value


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_shown(each)}" for key, each in value.items()) + "}"
    return value if isinstance(value, str) and value else json.dumps(value)


def _unit(field: FieldInfo) -> str:
    return str(field.json_schema_extra["unit"])  # type: ignore[index]


def _limits(field: FieldInfo) -> str:
    return ", ".join(
        f"{sign} {getattr(bound, name):g}"
        for name, sign in _BOUNDS.items()
        for bound in field.metadata
        if hasattr(bound, name)
    )


if __name__ == "__main__":
    for path, content in generated_files().items():
        Path(path).write_text(content, encoding="utf-8")
