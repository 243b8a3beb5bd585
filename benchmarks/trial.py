"""``ballplate trial`` in the twin's ``lab``, unattended, beside the simulation of its fit.

python benchmarks/trial.py NEW_FOLDER [arguments of twin.launch.py, as name:=value]

It scores the episodes twice: from the twin's truth, and as a real rig must, from the pictures.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import ballplate, summary_of
from quality import line

from ballplate_eval.bags.recording import read_bag
from ballplate_eval.score.stretches import response_of
from ballplate_eval.trial.trial_folder import Trial

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from live import running_twin

folder, arguments = Path(sys.argv[1]), dict(each.split(":=") for each in sys.argv[2:])
with running_twin(folder, **{"domain": "lab"} | arguments) as twin:
    twin.enable()
    twin.stop_listening()
    asked = ("--controllers", "pid,adaptive,residual", "--episodes", 5)
    print(
        ballplate("trial", *asked, "--namespace", twin.graph.namespace, "--out", folder / "trial")
    )

trial = Trial.open(folder / "trial")
blind = {each: replace(read_bag(trial.bag(*each))[1][0], truth=False) for each in trial.order}
response = response_of(trial.config, list(blind.values()))
cells = {(row["domain"], row["controller"]): row for row in summary_of(trial.path)}
line("Settled RMSE, mm", "Twin", "Twin, from its pictures", "Simulated")
for name in trial.request.controllers:
    traces = [trial.trace([blind[name, seed]], name, seed, response) for seed in trial.seeds]
    squares = [np.square(each.ball - each.reference)[150:].sum(axis=2).mean() for each in traces]
    true, simulated = (cells[domain, name]["settled_rmse_m"] for domain in ("rig", "simulated"))
    line(f"`{name}`", *(f"{1000 * x:.2f}" for x in (true, np.sqrt(squares).mean(), simulated)))
