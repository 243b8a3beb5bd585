"""``ballplate tune``."""

from pathlib import Path

import click

from ballplate_eval.cli import options
from ballplate_eval.request import Request


@click.command("tune")
@click.argument("controller", type=click.Choice(["pid", "pid_robust", "mpc"]))
@click.option("--out", type=options.NEW_PATH, required=True, help="A new YAML file for the result.")
@click.option("--domain", default="full_dr", show_default=True, help="The domain to tune on.")
@options.from_request("config", "reference")
@click.option("--episodes", default="100", show_default=True, help="Episodes a candidate.")
@click.option("--generations", type=options.Count(1, 10_000), default=20, show_default=True)
@click.option("--seed", type=options.Count(0, 2**32), default=0, help="The search's seed.")
def command(
    controller: str, out: Path, domain: str, generations: int, seed: int, **arguments: str
) -> None:
    """Tune a PID or the MPC on a domain, with CMA-ES."""
    from ballplate_eval.config import write_config
    from ballplate_eval.files import require_new
    from ballplate_eval.plan import make_plan
    from ballplate_eval.training.settings import FIRST_TRAINING_SEED
    from ballplate_eval.training.tuning import TUNED, tune

    first_seed = str(FIRST_TRAINING_SEED + seed * 10**9)
    plan, _ = make_plan(
        Request.of(controllers=controller, domains=domain, seed=first_seed, **arguments)
    )
    require_new(out)
    tuned = tune(plan, generations)
    write_config(out, plan.config.model_copy(update={controller: tuned.settings}))
    click.echo(", ".join(f"{key} {getattr(tuned.settings, key):g}" for key in TUNED[controller]))
    before, after = 1000 * tuned.cost_before, 1000 * tuned.cost_after
    click.echo(f"Cost on fresh episodes: {before:.1f} mm before, {after:.1f} mm after.")
    click.echo(f"Use it with --config {out}")
