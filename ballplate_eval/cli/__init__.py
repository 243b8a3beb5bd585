"""The ``ballplate`` command.

Each command lives in the module of its name, and imports its heavy parts only when it runs.
"""

import importlib
import signal
import sys

import click

from ballplate_control.errors import INTERRUPTED, UserError

COMMANDS = (
    *("benchmark", "report", "replay", "sweep", "train", "tune"),
    *("markers", "calibrate", "track", "check", "score", "identify"),
)
#: The extra that provides each optional module.
EXTRAS = {
    **dict.fromkeys(("torch", "rsl_rl", "tensordict", "tensorboard", "cma", "gymnasium"), "train"),
    **dict.fromkeys(("rclpy", "sensor_msgs", "std_msgs", "diagnostic_msgs"), "ros"),
    "distributed": "cluster",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{name}").command if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of its output has gone
        except (UserError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if error.name not in EXTRAS:
                raise
            raise click.ClickException(
                f"this command needs {error.name}. In ballplate's folder, run: "
                f"pip install '.[{EXTRAS[error.name]}]'"
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ballplate")
def main() -> None:
    """Benchmark, train and deploy ball-on-plate controllers."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
