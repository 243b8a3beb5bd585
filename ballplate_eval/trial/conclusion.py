"""A finished trial as a benchmark's folder: the rig beside the simulation of its own physics."""

import math
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ballplate_control.errors import UserError
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.bags.recording import Segment, read_bag
from ballplate_eval.benchmark.plan import Batch, Plan, RunOptions
from ballplate_eval.benchmark.results import Results
from ballplate_eval.benchmark.run_folder import INFO, REFERENCE, RunFolder
from ballplate_eval.identify.domain_file import domain_of, write_domain_file
from ballplate_eval.identify.fit import identify
from ballplate_eval.runtime.files import LOCK, uninterrupted
from ballplate_eval.score.stretches import Response, response_of
from ballplate_eval.trial.trial_folder import ON_RIG, SIMULATED, Trial
from ballplate_sim.domains import KEYS, Domain, Draw


def conclude_trial(trial: Trial) -> RunFolder:
    """Score the bags, and write all but the report. It may be repeated."""
    bags = {episode: read_bag(trial.bag(*episode))[1] for episode in trial.order}
    segments = [each[0] for each in bags.values()]
    response = response_of(trial.config, segments)
    domain, notes = _identified(trial, segments)
    if not segments[0].truth:
        notes.insert(0, response.note())
    plan = _plan(trial, domain)
    controllers = {name: trial.controller(name) for name in plan.controllers}
    with tempfile.TemporaryDirectory(dir=trial.path) as scratch:
        results = Results(Path(scratch, "run"), plan, controllers, graph=True)
        results.info.trial_notes = notes
        for controller in plan.controllers:
            for seed in plan.seeds:
                _add_episode(results, trial, bags[controller, seed], controller, seed, response)
            if domain:
                from ballplate_eval.benchmark.simulating import simulate

                for batch in plan.model_copy(update={"domains": [SIMULATED]}).batches(controller):
                    results.add(batch, simulate(batch, plan.config, controllers[controller]))
        results.finish()
        # Moving needs no room on the disk, and run.json, which says that all is there, goes last.
        files = [file for file in results.path.rglob("*") if file.is_file() and file.name != LOCK]
        with uninterrupted():
            for file in sorted(files, key=lambda file: file.name == INFO):
                target = trial.path / file.relative_to(results.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
    return RunFolder.open(trial.path)


def _identified(trial: Trial, segments: list[Segment]) -> tuple[Domain | None, list[str]]:
    """The domain to simulate, if that can be done, and what the report is to say of it."""
    try:
        found = identify(trial.config, segments)
    except UserError as error:
        return None, [f"There is no simulation beside it: {error}."]
    if not (file := trial.path / "domain.yaml").exists():
        write_domain_file(file, "my_rig", found.domain, trial.config)
    if not find_spec("mujoco"):
        advice = "install it, or copy this folder, and run ballplate trial --resume"
        return None, [*found.quality(), f"The simulation beside it needs MuJoCo: {advice}."]
    origin = f"'{SIMULATED}' has the same seeds, and the physics that was fitted to these episodes."
    return domain_of(found.domain), [origin, *found.quality()]


def _plan(trial: Trial, domain: Domain | None) -> Plan:
    request, simulated = trial.request, {SIMULATED: domain.model_dump()} if domain else {}
    return Plan(
        controllers=list(request.controllers),
        domains=[ON_RIG, *simulated],
        reference=request.reference if request.reference in SHAPES else str(trial.path / REFERENCE),
        baseline=request.baseline,
        extent=RunOptions(episodes=request.episodes, seed=request.seed),
        config=trial.config.changed({"domains": simulated}),
    )


def _add_episode(
    results: Results,
    trial: Trial,
    segments: list[Segment],
    controller: str,
    seed: int,
    response: Response,
) -> None:
    trace = trial.trace(segments, controller, seed, response)
    if trace is None:
        raise UserError(
            f"{trial.bag(controller, seed)} holds no whole episode; remove it, and resume"
        )
    # Nothing was drawn on a rig.
    draw = Draw(seed, dict.fromkeys(KEYS, math.nan), trace.ball[0, 0], np.zeros(2))
    results.add(Batch(controller, results.plan.reference, [ON_RIG], [draw]), trace)
