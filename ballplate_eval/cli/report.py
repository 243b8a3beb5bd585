"""``ballplate report``."""

from pathlib import Path

import click

from ballplate_eval.cli import options


@click.command("report")
@click.argument("run", type=options.FOLDER)
def command(run: Path) -> None:
    """Rebuild the summary, figures and report of a benchmark's folder."""
    from ballplate_eval.benchmark.run_folder import RunFolder
    from ballplate_eval.report.page import print_report

    print_report(RunFolder.open(run))
