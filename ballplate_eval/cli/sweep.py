"""``ballplate sweep``."""

from typing import Any

import click

from ballplate_eval.cli import options


@click.command("sweep")
@click.argument("grid", nargs=-1, required=True)
@click.option("--out", type=options.NEW_PATH, required=True, help="A new folder, or one to resume.")
@click.option("--domain", default="standard", show_default=True, help="It gives the other keys.")
@click.option(
    "--controllers", default="", help="[default: pid, and those that GRID names, or else residual]"
)
@options.from_request("baseline", "episodes", "seed", "reference", "config", "policy")
@click.option("--scheduler", help="A Dask scheduler's address.  [default: this computer's cores]")
def command(**arguments: Any) -> None:
    """Map where controllers fail, over one or two domain keys or parameters.

    Each GRID is KEY=LOW:HIGH:COUNT or KEY=A,B,C, such as delay_s=0:0.3:10 or soft.kp=0.2,0.4.
    """
    from ballplate_eval.api.jobs import run_sweep
    from ballplate_eval.api.runs import shown

    shown(lambda: run_sweep(**arguments))
