"""``ballplate train``."""

import json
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
@click.option("--base", help="The controller to correct, by name.  [default: pid]")
def command(
    out: Path,
    steps: int | None,
    seed: int | None,
    config: Path | None,
    resume: bool,
    init: str | None,
    base: str | None,
) -> None:
    """Train a residual policy with PPO."""
    from ballplate_control.controllers.policy import policy_in
    from ballplate_eval.config import content_of, load_config

    settings = load_config(config)
    settings = settings.changed({"training": {"base": base}}) if base else settings
    policy = policy_in(init) if init else None

    from ballplate_eval.training.adapting import adapting
    from ballplate_eval.training.trainer import TrainingPlan, read_plan, start, train

    if policy:
        typed = (content_of(config).get("training") or {}) | {"base": settings.training.base}
        settings, policy = adapting(settings, typed, policy)
    earlier = read_plan(out) if resume else TrainingPlan(seed=0, config=settings)
    settings = settings if config or init else earlier.config
    resolved = {
        "steps": steps or earlier.config.training.steps,
        "inputs": settings.training.features,
        "base": base or settings.training.base,
    }
    plan = TrainingPlan(
        seed=earlier.seed if seed is None else seed, config=settings.changed({"training": resolved})
    )
    if not resume:
        start(out, plan, policy)
    elif plan != earlier:
        raise UserError(
            f"{out} was started with another --steps, --seed, --config, --base or --init; "
            "leave them out to resume"
        )
    click.echo(f"Policy: {(file := train(out))}")
    if (base := plan.config.training.base) != "pid":
        entry = json.dumps(
            {"use": "residual", "base": base, "policy": str(file)}, ensure_ascii=False
        )
        click.echo(f"To run it, add to the settings' controllers: mine: {entry}")
