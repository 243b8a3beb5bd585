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
@click.option("--init", help="Start from this policy file, or from `shipped`, and adapt it.")
def command(
    out: Path,
    steps: int | None,
    seed: int | None,
    config: Path | None,
    resume: bool,
    init: str | None,
) -> None:
    """Train a residual policy with PPO."""
    from ballplate_control.controllers.policy import SHIPPED, load_policy
    from ballplate_control.settings import read_yaml
    from ballplate_eval.config import load_config

    settings = load_config(config)
    policy = load_policy(SHIPPED if init == "shipped" else Path(init)) if init else None

    from ballplate_eval.training.adapting import adapting
    from ballplate_eval.training.trainer import TrainingPlan, read_plan, start, train

    if policy:
        typed = read_yaml(config).get("training") if config else None
        settings, policy = adapting(settings, typed or {}, policy)
    earlier = read_plan(out) if resume else TrainingPlan(seed=0, config=settings)
    settings = settings if config or init else earlier.config
    resolved = {
        "steps": steps or earlier.config.training.steps,
        "inputs": settings.training.features,
    }
    plan = TrainingPlan(
        seed=earlier.seed if seed is None else seed, config=settings.changed({"training": resolved})
    )
    if not resume:
        start(out, plan, policy)
    elif plan != earlier:
        raise UserError(
            f"{out} was started with another --steps, --seed, --config or --init; "
            "leave them out to resume"
        )
    click.echo(f"Policy: {train(out)}")
