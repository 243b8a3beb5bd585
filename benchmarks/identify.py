"""How well ``ballplate identify`` recovers rigs of the rough suite from a minute of balancing.

python benchmarks/identify.py

The twin's runs have its driver model, pacing and safety logic, on a virtual clock.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from quality import line

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_eval.bags.recording import read_bag
from ballplate_eval.identify.fit import identify
from ballplate_sim.domains import DOMAINS, SUITES, draw

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from rig_bags import simulated_ticks, write_ticks
from virtual_rig import VirtualRig

#: Each key's heading, and the factor to its unit.
KEYS = {
    "camera_latency_s": ("Latency, ms", 1000),
    "gravity_scale": ("Gain, %", 100),
    "slowness_s": ("Delay + lag, ms", 1000),
    "dome_m": ("Dome, mm", 1000),
    "imbalance_m": ("Imbalance, mm", 1000),
    "waviness_rad": ("Waves, mrad", 1000),
}


def errors(case):
    plant, domain, seed = case
    true, shape = draw(DOMAINS[domain], seed).values, ("circle", "square", "figure8")[seed % 3]
    if plant == "twin":
        path = {"shape": shape, "size_m": 0.1, "period_s": 9}
        rig = VirtualRig(Rig().changed({"reference": path}), seed=seed, **true)
        rig.enable()
        rig.run(60)
        ticks = rig.ticks[-1800:]
    else:
        ticks = simulated_ticks(shape, 60, seed, ("pid_robust", "residual")[seed % 2], **true)
    with tempfile.TemporaryDirectory() as scratch:
        write_ticks(Path(scratch) / "bag", ticks).close()
        try:
            found = identify(*read_bag(Path(scratch) / "bag")).domain
        except UserError:
            return [np.nan] * len(KEYS)
    for values in (true, found):
        values["slowness_s"] = values["delay_s"] + values["lag_s"]
    return [factor * abs(found[key] - true[key]) for key, (_, factor) in KEYS.items()]


if __name__ == "__main__":
    seeds, others = range(600, 630), SUITES["rough"][:-1]
    groups = {
        "30 `lab` rigs": [("benchmark", "lab", seed) for seed in seeds],
        "The same, on the twin": [("twin", "lab", seed) for seed in seeds],
        "30 of the other rough domains": [("benchmark", others[s % 5], s) for s in seeds],
    }
    line("Median / worst error", "Refused", *(heading for heading, _ in KEYS.values()))
    with ProcessPoolExecutor() as pool:
        for name, cases in groups.items():
            found = np.array(list(pool.map(errors, cases)))
            cells = (f"{np.nanmedian(each):.2g} / {np.nanmax(each):.2g}" for each in found.T)
            line(name, str(np.isnan(found[:, 0]).sum()), *cells)
