"""``ballplate identify``."""

from pathlib import Path

import click

from ballplate_eval.cli import options


@click.command("identify")
@options.bag
@click.option("--out", type=options.NEW_PATH, help="A new domain file.  [default: BAG/domain.yaml]")
@click.option("--name", default="my_rig", show_default=True, help="The domain's name.")
@click.option("--policy", type=options.FILE, help="Compare with this policy, not the shipped one.")
def command(bag: Path, out: Path | None, name: str, policy: Path | None) -> None:
    """Fit the arm, the camera, the plate and the ball to a balancing run."""
    from ballplate_control.controllers.policy import SHIPPED, load_policy
    from ballplate_eval.bags.recording import read_bag
    from ballplate_eval.identify.domain_file import compare, write_domain_file
    from ballplate_eval.identify.fit import identify
    from ballplate_eval.report.tables import print_table
    from ballplate_eval.runtime.files import require_new
    from ballplate_sim.domains import completed

    path = out or bag / "domain.yaml"
    require_new(path)
    ranges = completed(load_policy(policy or SHIPPED).info.ranges)
    config, segments = read_bag(bag)
    found = identify(config, segments)
    table, outside = compare(found.domain, ranges)
    print_table(table)
    click.echo("\n".join(found.quality()))
    if outside:
        click.echo(f"The rig lies outside the policy's training ranges in {', '.join(outside)}.")
    else:
        click.echo("The rig lies within the policy's training ranges.")
    write_domain_file(path, name, found.domain, config)
    click.echo(f"Domain file for benchmark, tune and train: {path}")
