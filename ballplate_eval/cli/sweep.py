"""``ballplate sweep``."""

from pathlib import Path

import click

from ballplate_eval.benchmark.request import Request
from ballplate_eval.cli import options


@click.command("sweep")
@click.argument("grid", nargs=-1, required=True)
@click.option("--out", type=options.NEW_PATH, required=True, help="A new folder, or one to resume.")
@click.option("--domain", default="standard", show_default=True, help="It gives the other keys.")
@options.from_request("controllers", "episodes", "seed", "reference", "config", "policy")
@click.option("--scheduler", help="A Dask scheduler's address.  [default: this computer's cores]")
def command(
    grid: tuple[str, ...], out: Path, domain: str, scheduler: str | None, **arguments: str
) -> None:
    """Map where controllers fail, over one or two domain keys.

    Each GRID is KEY=LOW:HIGH:COUNT or KEY=A,B,C, such as delay_s=0:0.3:10.
    """
    from ballplate_eval.benchmark.plan import make_plan
    from ballplate_eval.runtime.workers import cluster_workers, local_workers
    from ballplate_eval.sweep.grid import grid_plan, parse_axes
    from ballplate_eval.sweep.sweep_folder import Sweep

    axes = parse_axes(grid)
    # Batches of this size are near the fastest, and short enough to spread evenly.
    plan, policies = make_plan(Request.of(domains=domain, lanes="270", **arguments))
    sweep = Sweep(out, grid_plan(plan, axes), axes, policies)
    with cluster_workers(scheduler) if scheduler else local_workers() as (workers, width):
        sweep.run(workers, width)
    sweep.finish()
    click.echo(f"Maps: {out / 'maps.png'}")
