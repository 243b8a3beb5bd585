"""``ballplate replay``."""

import math
from pathlib import Path

import click

from ballplate_control.errors import UserError
from ballplate_eval.benchmark.request import Request
from ballplate_eval.cli import options


@click.command("replay")
@click.argument("run", type=options.FOLDER, required=False)
@click.option(
    "--out",
    type=options.NEW_PATH,
    help="A new .mp4, .mkv, .avi or .gif file, or a .png for a still.",
)
@click.option("--live", is_flag=True, help="Show the last controller in MuJoCo's viewer instead.")
@click.option("--domain", default="", help="[default: the first]")
@click.option("--seed", type=int, help="[default: the first]")
@click.option("--controllers", default="", help="[default: the run's, or pid,residual]")
@click.option(
    "--seconds",
    type=click.FloatRange(0.01),
    default=math.inf,
    help="Stop after this long; a still's moment.",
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
    """Render an episode of the benchmark, trial or sweep in RUN, or without RUN simulate one."""
    if live == bool(out):
        raise UserError("give either --out FILE or --live")
    if run and Request.of(**arguments) != Request.of():
        raise UserError("a run has its own --reference, --config and --policy; leave them out")

    from ballplate_eval.report.replay_video import check_kind, clips_of, render
    from ballplate_eval.runtime.files import require_new
    from ballplate_sim.rendering.viewer import show_live

    if out:
        require_new(out)
        check_kind(out)
    if run:
        from ballplate_eval.api.runs import open_run

        replay = open_run(run).replay_of(domain, seed, controllers)
    else:
        from ballplate_eval.benchmark.plan import make_plan
        from ballplate_eval.benchmark.simulating import first_episode

        chosen = {"controllers": controllers} if controllers else {}
        request = Request.of(
            domains=domain, seed=str(seed or 0), episodes="1", **chosen, **arguments
        )
        replay = first_episode(*make_plan(request))
    if out:
        render(replay, out, seconds)
        click.echo(f"Replay: {out}")
    else:
        show_live(replay.rig, list(clips_of(replay).values())[-1], seconds)
