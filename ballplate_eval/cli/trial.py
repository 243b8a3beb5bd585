"""``ballplate trial``."""

from pathlib import Path

import click
from click.core import ParameterSource

from ballplate_control.errors import UserError, unknown
from ballplate_control.paths import user_path
from ballplate_control.requirements import require_ros
from ballplate_eval.benchmark.request import split
from ballplate_eval.cli import options


@click.command("trial")
@click.option(
    "--out", type=options.NEW_PATH, help="A new folder.  [default: results/trial-DATE-TIME]"
)
@click.option(
    "--controllers",
    default="pid,residual",
    show_default=True,
    help="Names, also from the rig file, or module:Class.",
)
@click.option("--episodes", default="5", show_default=True, help="Episodes for each controller.")
@options.from_request("baseline", "seed", "reference")
@click.option("--seconds", default="20", show_default=True, help="An episode's length.")
@options.namespace
@click.option("--resume", is_flag=True, help="Go on with the trial in --out.")
def command(out: Path | None, namespace: str, resume: bool, **asked: str) -> None:
    """Compare controllers over seeded episodes, on a rig that you have enabled."""
    from ballplate_control.references.shapes import SHAPES
    from ballplate_eval.api.runs import Run
    from ballplate_eval.runtime.files import dated_name, locked
    from ballplate_eval.trial.conclusion import conclude_trial
    from ballplate_eval.trial.trial_folder import TRIAL, Trial, TrialRequest

    if resume and not out:
        raise UserError("--resume needs --out, the trial's folder")
    folder, reference = out or Path(f"results/trial-{dated_name()}"), asked["reference"]
    if reference not in SHAPES and reference.lower().endswith(".csv"):
        reference = str(user_path(reference).resolve())
    values = asked | {"controllers": split(asked["controllers"]), "reference": reference}
    request = TrialRequest().changed(values, "argument")
    if resume:
        trial, source = Trial.open(folder), click.get_current_context().get_parameter_source
        for name in asked:
            typed = source(name) is not ParameterSource.DEFAULT
            if typed and getattr(request, name) != getattr(trial.request, name):
                raise UserError(f"{folder} was begun with another --{name}; leave it out to resume")
        request = trial.request
    elif (folder / TRIAL).exists():
        raise UserError(f"{folder} holds a trial; go on with --resume, or choose another --out")
    if request.baseline not in ("", *request.controllers):
        raise unknown("baseline", request.baseline, request.controllers)
    finished = False
    if resume:
        with locked(folder):
            finished = trial.is_finished()
    if not finished:
        require_ros()

        from ballplate_control.nodes.common.running import run_node
        from ballplate_eval.nodes.trial_node import TrialNode

        click.echo(f"If it stops, go on with --resume --out {folder}")
        arguments = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}", "-p", "quiet:=true"]
        run_node(lambda: TrialNode(folder, request), arguments, last=False)
    with locked(folder):
        run = Run(conclude_trial(Trial.open(folder)))
    click.echo("\n".join(run.folder.info.trial_notes or []))
    run.report()
    run.show()
