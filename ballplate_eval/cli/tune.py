"""``ballplate tune``."""

from pathlib import Path
from typing import Any

import click

from ballplate_eval.cli import options


@click.command("tune")
@click.argument("controller")
@click.option("--out", type=options.NEW_PATH, required=True, help="A new YAML file for the result.")
@click.option(
    "--domain",
    default="full_dr",
    show_default=True,
    help="The domains or suites to tune on, separated by commas.",
)
@click.option(
    "--parameters", default="", help="Those to search.  [default: its gains, or a class's numbers]"
)
@options.from_request("config", "reference")
@click.option(
    "--episodes", default="100", show_default=True, help="Episodes a candidate and domain."
)
@click.option("--generations", type=options.Count(1, 10_000), default=20, show_default=True)
@click.option("--seed", type=options.Count(0, 2**32), default=0, help="The search's seed.")
def command(controller: str, out: Path, domain: str, **arguments: Any) -> None:
    """Tune the numbers of CONTROLLER with CMA-ES: a name, also from --config, or module:Class."""
    from ballplate_eval.api.jobs import tune
    from ballplate_eval.config import write_config
    from ballplate_eval.runtime.files import require_new

    require_new(out)
    tuned = tune(controller, domain, **arguments)
    write_config(out, tuned.config)
    click.echo(", ".join(f"{key} {value:g}" for key, value in tuned.parameters.items()))
    before, after = 1000 * tuned.cost_before, 1000 * tuned.cost_after
    click.echo(f"Cost on fresh episodes: {before:.1f} mm before, {after:.1f} mm after.")
    click.echo(f"Use it as {tuned.name} with --config {out}")
