"""``ballplate report``."""

from pathlib import Path

import click

from ballplate_control.errors import UserError
from ballplate_eval.cli import options


@click.command("report")
@click.argument("runs", metavar="RUN...", type=options.FOLDER, nargs=-1, required=True)
@click.option("--baseline", default="", help="What differences are taken from.  [default: as run]")
@options.from_request("metrics")
@click.option(
    "--out",
    type=options.NEW_PATH,
    help="A new folder for merged runs.  [default: results/merged-DATE-TIME]",
)
def command(runs: tuple[Path, ...], baseline: str, metrics: str, out: Path | None) -> None:
    """Rebuild the tables, figures and report of a benchmark's, a trial's or a sweep's folder.

    Several benchmarks that have the same episodes are merged into a new folder.
    """
    from ballplate_eval.api.runs import Outcome, Run, merge_runs, open_run, shown
    from ballplate_eval.benchmark.own_metrics import load_metrics

    if out and len(runs) == 1:
        raise UserError(
            "--out is for merging several runs; one run's report goes in its own folder"
        )
    functions = load_metrics(metrics)

    def job() -> Outcome:
        run = (
            merge_runs(*runs, out=out, baseline=baseline)
            if runs[1:]
            else open_run(runs[0], baseline)
        )
        if functions and not isinstance(run, Run):
            raise UserError("a sweep keeps no signals, so it can have no metrics of your own")
        if functions and isinstance(run, Run):
            return run.add_metrics(functions)
        if not runs[1:]:
            run.report()
        return run

    shown(job)
