"""How often the 95 % intervals hold the truth. Prints the table of docs/protocol.md.

python benchmarks/intervals.py [RUN]

The population is a run of 600 seeds, so the truth is known. Each sample draws its seeds from those.
"""

import sys
import tempfile

import numpy as np

from ballplate_eval import open_run, run_benchmark
from ballplate_eval.benchmark.intervals import mean_interval, rate_difference_interval

PAIRS = (("residual", "pid"), ("pid_robust", "pid"), ("adaptive", "residual"))
ERRORS = ("rmse_m", "settled_rmse_m", "tilt_rate_rms")


def coverage(values, interval, seeds, random):
    truth = np.nanmean(values, axis=1).mean()
    found = [interval(values[:, random.integers(values.shape[1], size=seeds)]) for _ in range(400)]
    return np.mean([low <= truth <= high for _, low, high in found if np.isfinite(low)])


with tempfile.TemporaryDirectory() as scratch:
    names = "pid,pid_robust,adaptive,residual"
    run = (
        open_run(sys.argv[1])
        if sys.argv[1:]
        else run_benchmark(names, (), 600, signals=False, out=scratch)
    )
    table = run.episodes.pivot(index=["controller", "domain"], columns="seed")
random, errors, drops = np.random.default_rng(0), [], []
for pair in PAIRS:
    one, other = (table.loc[name] for name in pair)
    kept = (one["dropped"] + other["dropped"]).to_numpy() == 0
    errors += [np.where(kept, one[key] - other[key], np.nan) for key in ERRORS]
    drops.append((one["dropped"] - other["dropped"]).to_numpy(float))
for label, cases, interval in (
    ("Errors", errors, mean_interval),
    ("Drops", drops, rate_difference_interval),
):
    for scope, samples in (
        ("one domain", [row[None] for each in cases for row in each]),
        ("all nine", cases),
    ):
        found = [
            [coverage(each, interval, seeds, random) for each in samples] for seeds in (10, 30, 100)
        ]
        cells = (f"{100 * np.mean(each):.1f} % ({100 * min(each):.0f})" for each in found)
        print(f"| {label}, {scope} | {' | '.join(cells)} |")
