"""``ballplate train``."""

from pathlib import Path

import click

from ballplate_control.errors import UserError
from ballplate_eval.cli import options


@click.command("train")
@options.out_folder
@click.option("--steps", type=options.Count(1, 10**11), help="Ticks to train on, such as 5e6.")
@click.option("--seed", type=options.Count(0, 2**32), help="The run's seed.  [default: 0]")
@options.config
@click.option("--resume", is_flag=True, help="Continue the run in --out from its checkpoint.")
def command(
    out: Path, steps: int | None, seed: int | None, config: Path | None, resume: bool
) -> None:
    """Train a residual policy with PPO."""
    from ballplate_eval.config import load_config

    settings = load_config(config)

    from ballplate_eval.training.trainer import TrainingPlan, read_plan, start, train

    earlier = read_plan(out) if resume else TrainingPlan(seed=0, config=settings)
    settings = settings if config else earlier.config
    steps = steps or earlier.config.training.steps
    plan = TrainingPlan(
        seed=earlier.seed if seed is None else seed,
        config=settings.changed({"training": {"steps": steps}}),
    )
    if not resume:
        start(out, plan)
    elif plan != earlier:
        raise UserError(
            f"{out} was started with another --steps, --seed or --config; leave them out to resume"
        )
    click.echo(f"Policy: {train(out)}")
