"""``ballplate tune``."""

from pathlib import Path

import click

from ballplate_eval.benchmark.request import Request
from ballplate_eval.cli import options


@click.command("tune")
@click.argument("controller")
@click.option("--out", type=options.NEW_PATH, required=True, help="A new YAML file for the result.")
@click.option(
    "--domain",
    default="full_dr",
    show_default=True,
    help="The domains to tune on, separated by commas.",
)
@options.from_request("config", "reference")
@click.option(
    "--episodes", default="100", show_default=True, help="Episodes a candidate and domain."
)
@click.option("--generations", type=options.Count(1, 10_000), default=20, show_default=True)
@click.option("--seed", type=options.Count(0, 2**32), default=0, help="The search's seed.")
def command(
    controller: str, out: Path, domain: str, generations: int, seed: int, **arguments: str
) -> None:
    """Tune the settings of CONTROLLER, such as pid or mpc, on a domain, with CMA-ES."""
    from ballplate_eval.benchmark.plan import make_plan
    from ballplate_eval.config import write_config
    from ballplate_eval.runtime.files import require_new
    from ballplate_eval.training.tuning import tune, tuned_keys
    from ballplate_eval.training_settings import FIRST_TRAINING_SEED

    keys = tuned_keys(controller)
    first_seed = str(FIRST_TRAINING_SEED + seed * 10**9)
    plan, _ = make_plan(
        Request.of(controllers=controller, domains=domain, seed=first_seed, **arguments)
    )
    require_new(out)
    tuned = tune(plan, generations)
    write_config(out, plan.config.model_copy(update={controller: tuned.settings}))
    click.echo(", ".join(f"{key} {getattr(tuned.settings, key):g}" for key in keys))
    before, after = 1000 * tuned.cost_before, 1000 * tuned.cost_after
    click.echo(f"Cost on fresh episodes: {before:.1f} mm before, {after:.1f} mm after.")
    click.echo(f"Use it with --config {out}")
