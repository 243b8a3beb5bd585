"""``ballplate report``."""

from pathlib import Path

import click

from ballplate_eval.cli import options


@click.command("report")
@click.argument("run", type=options.FOLDER)
def command(run: Path) -> None:
    """Rebuild the summary, figures and report of a benchmark's folder."""
    from ballplate_eval.report.page import write_report
    from ballplate_eval.run_folder import RunFolder
    from ballplate_eval.tables import print_table, readable

    print_table(readable(write_report(RunFolder.open(run))))
    click.echo(f"Report: {run / 'report.html'}")
