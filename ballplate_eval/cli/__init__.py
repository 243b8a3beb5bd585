"""The ``ballplate`` command.

Each command lives in the module of its name, and imports its heavy parts only when it runs.
"""

import importlib
import signal
import sys

import click

from ballplate_control.errors import INTERRUPTED, UserError
from ballplate_control.requirements import explained_imports

COMMANDS = (
    *("benchmark", "report", "replay", "sweep", "train", "tune"),
    *("markers", "calibrate", "track", "check", "score", "identify"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{name}").command if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        try:
            with explained_imports():
                super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of its output has gone
        except (UserError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ballplate")
def main() -> None:
    """Benchmark, train and deploy ball-on-plate controllers."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
