"""``ballplate score``."""

from pathlib import Path

import click

from ballplate_eval.cli import options


@click.command("score")
@options.bag
@click.option("--out", type=options.NEW_PATH, help="A new folder.  [default: BAG/score]")
def command(bag: Path, out: Path | None) -> None:
    """Metrics and plots for a bag of the rig or of a benchmark."""
    from ballplate_eval.report.tables import print_table, readable_episodes
    from ballplate_eval.runtime.files import require_new
    from ballplate_eval.score.scoring import score_bag

    if out:
        require_new(out)
    folder = out or bag / "score"
    rows, response = score_bag(bag, folder)
    print_table(readable_episodes(rows))
    if rows[0]["source"] == "estimate":
        click.echo(response.note())
    click.echo(f"Metrics and plots: {folder}")
