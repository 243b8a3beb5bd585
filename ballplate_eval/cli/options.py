"""Options that several commands share."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ballplate_control.paths import user_path
from ballplate_eval.benchmark.request import ARGUMENTS


class UserPath(click.Path):
    """``~`` works in it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return Path(os.fsdecode(super().convert(user_path(value), param, ctx)))


FILE = UserPath(exists=True, dir_okay=False)
FOLDER = UserPath(exists=True, file_okay=False)
NEW_PATH = UserPath()

config = click.option("--config", type=FILE, help="YAML file with the settings that you change.")
#: A bag's folder, which may be named by a file in it.
bag = click.argument(
    "bag",
    type=UserPath(exists=True),
    callback=lambda _, __, path: path.parent if path.is_file() else path,
)
namespace = click.option("--namespace", default="/", show_default=True, help="The rig's namespace.")
out_folder = click.option("--out", type=NEW_PATH, required=True, help="A new folder for results.")


class Count(click.IntRange):
    """A whole number within limits, also when typed as 5e6."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        with suppress(ValueError):
            value = int(float(value)) if float(value).is_integer() else value
        return super().convert(value, param, ctx)


def from_request(*names: str) -> Callable[[Any], Any]:
    """Options for these arguments of a benchmark."""
    return from_table(ARGUMENTS, *names)


def from_table(arguments: Mapping[str, tuple[str, str]], *names: str) -> Callable[[Any], Any]:
    """Options for these launch arguments. Their values stay text, as in a launch file."""

    def add(function: Any) -> Any:
        for name in reversed(names):
            (default, text), several = arguments[name], name == "policy" and arguments is ARGUMENTS
            function = click.option(
                f"--{name.replace('_', '-')}",
                default=[default] if several else default,
                multiple=several,
                callback=lambda _, __, value: value if isinstance(value, str) else ",".join(value),
                show_default=bool(default),
                help=text,
            )(function)
        return function

    return add
