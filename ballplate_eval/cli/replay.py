"""``ballplate replay``."""

import math
from pathlib import Path

import click

from ballplate_control.errors import UserError
from ballplate_eval.benchmark.request import Request
from ballplate_eval.cli import options


@click.command("replay")
@click.argument("run", type=options.FOLDER, required=False)
@click.option("--out", type=options.NEW_PATH, help="A new .gif, .mp4 or .avi file.")
@click.option("--live", is_flag=True, help="Show the last controller in MuJoCo's viewer instead.")
@click.option("--domain", default="", help="[default: the first]")
@click.option("--seed", type=int, help="[default: the first]")
@click.option("--controllers", default="", help="[default: the run's, or pid,residual]")
@click.option(
    "--seconds", type=click.FloatRange(0.1), default=math.inf, help="Stop after this long."
)
@options.from_request("reference", "config", "policy")
def command(
    run: Path | None,
    out: Path | None,
    live: bool,
    domain: str,
    seed: int | None,
    controllers: str,
    seconds: float,
    **arguments: str,
) -> None:
    """Render an episode of the benchmark in RUN, or without RUN simulate one."""
    if live == bool(out):
        raise UserError("give either --out FILE or --live")
    if run and Request.of(**arguments) != Request.of():
        raise UserError("a run has its own --reference, --config and --policy; leave them out")

    from ballplate_eval.report import animation
    from ballplate_eval.runtime.files import require_new
    from ballplate_sim.rendering.viewer import show_live

    if out:
        require_new(out)
    if run:
        rig, traces = animation.stored(run, domain, seed, controllers)
    else:
        chosen = {"controllers": controllers} if controllers else {}
        request = Request.of(
            domains=domain, seed=str(seed or 0), episodes="1", **chosen, **arguments
        )
        rig, traces = animation.simulated(request)
    if out:
        animation.render(rig, traces, out, seconds)
        click.echo(f"Replay: {out}")
    else:
        show_live(
            animation.playback_of(rig, list(traces.values())[-1]), rig.control.rate_hz, seconds
        )
