"""The ``ballplate`` command.

Each command lives in the module of its name, and imports its heavy parts only when it runs.
"""

import importlib
import os
import signal
import sys
from contextlib import suppress

import click

from ballplate_control.errors import INTERRUPTED, UserError, explained
from ballplate_control.requirements import explained_imports
from ballplate_control.signals import termination_signals

COMMANDS = (
    *("twin", "benchmark", "report", "replay", "sweep", "train", "tune"),
    *("markers", "calibrate", "track", "check", "trial", "score", "identify"),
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
            with suppress(OSError):  # the terminal may be gone
                click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of its output has gone
        except (UserError, OSError, MemoryError) as error:
            raise click.ClickException(explained(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ballplate")
def main() -> None:
    """Benchmark, train and deploy ball-on-plate controllers."""
    # Our matrices are small. On a busy computer, threads made `identify` ten times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in termination_signals():
        signal.signal(number, signal.default_int_handler)
