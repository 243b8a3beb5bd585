"""Where the controllers could fail. Prints the second half of docs/results.md.

python benchmarks/robustness.py [latency] [unseen] [rest]
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from analytic_plant import RIG, simulate
from measure import ballplate, summary_of
from quality import line

from ballplate_control.controllers.factory import blueprint, make_controller
from ballplate_eval.benchmark import simulating
from ballplate_eval.benchmark.plan import Batch
from ballplate_eval.config import Config
from ballplate_sim.domains import DOMAINS, Domain, draw

LATENCIES, LAGS = (0, 0.05, 0.1, 0.15, 0.2), (0.03, 0.08, 0.14, 0.2)
UNSEEN = {
    "None": {},
    "Backlash of 5 mrad": {"backlash_rad": 0.005},
    "A plate that rings at 6 Hz": {"ring_hz": 6.0},
    "The pivot 4 cm below": {"pivot_below_m": 0.04},
    "The pivot 4 cm aside": {"pivot_aside_m": 0.04},
    "25 % of frames lost": {"frame_loss": 0.25},
}
RESTING = {"`sticky`": DOMAINS["sticky"], "0.3 mm of noise": Domain(noise_m=0.0003)}
OBSERVING = ("adaptive", "residual", "mpc")


def shown(drop_rate, settled_m):
    return f"{100 * drop_rate:.0f} / {1000 * settled_m:.1f}".replace("nan", "–")


def latency():
    """Drops in % / settled RMSE in mm, of the PID and then of the residual."""
    grid = [
        f"{key}={','.join(map(str, values))}"
        for key, values in (("camera_latency_s", LATENCIES), ("lag_s", LAGS))
    ]
    for reference in ("hold", "circle"):
        with tempfile.TemporaryDirectory() as scratch:
            ballplate("sweep", *grid, "--reference", reference, "--episodes", 100, "--out", scratch)
            rows = summary_of(Path(scratch))
        cells = {
            (row["controller"], row["camera_latency_s"], row["lag_s"]): (
                row["drop_rate"],
                row["settled_rmse_m"],
            )
            for row in rows
        }
        line(f"`{reference}`", *(f"Lag {lag} s" for lag in LAGS))
        for late in LATENCIES:
            pairs = ([cells[name, late, lag] for name in ("pid", "residual")] for lag in LAGS)
            line(f"Latency {late} s", *(f"{shown(*pid)} → {shown(*own)}" for pid, own in pairs))
        worse = [
            key for key, own in cells.items() if np.greater(own, cells[("pid", *key[1:])]).any()
        ]
        print(f"worse than the PID in {worse or 'no cell'}\n")


def unseen_cells(name, episodes=300):
    """For each flaw, the drop rate and settled RMSE on ``hold`` and on ``circle``."""
    cells = {}
    for flaw, keys in UNSEEN.items():
        seeds, shapes = [*range(episodes)] * 2, ["hold"] * episodes + ["circle"] * episodes
        rigs = [draw(Domain(), seed).values | keys for seed in seeds]
        errors = simulate(make_controller(name, RIG, len(rigs)), rigs, shapes, seeds)[0]
        settled = np.sqrt(np.mean(errors[150:] ** 2, axis=0)).reshape(2, -1)
        cells[flaw] = [
            f"{100 * np.isnan(each).mean():.1f} / {1000 * np.nanmean(each):.1f}" for each in settled
        ]
    return cells


def unseen():
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(unseen_cells, ("pid", *OBSERVING)))
    for flaw in UNSEEN:
        for index, shape in enumerate(("hold", "circle")):
            line(flaw, f"`{shape}`", *(cells[flaw][index] for cells in results))


def worst_by_minute(name, seeds=4):
    """In MuJoCo, for 30 minutes on one target. The first 5 s are the start-up, and do not count."""
    draws = [draw(domain, seed) for domain in RESTING.values() for seed in range(seeds)]
    config = Config().changed({"episode": {"ticks": 30 * 1800}})
    trace = simulating.simulate(
        Batch(name, "hold", ["rest"] * len(draws), draws), config, blueprint(name, config)
    )
    errors = 1000 * np.linalg.norm(trace.ball - trace.reference, axis=2)
    errors[:150] = 0
    return errors.reshape(30, 1800, len(RESTING), seeds).max(axis=1)


def rest():
    with ProcessPoolExecutor(len(OBSERVING)) as pool:
        for name, worst in zip(OBSERVING, pool.map(worst_by_minute, OBSERVING), strict=True):
            for index, rig in enumerate(RESTING):
                first, later = worst[0, index], worst[1:, index].max(axis=0)
                line(
                    f"`{name}`",
                    rig,
                    *(
                        ", ".join(f"{x:.2f}" for x in each)
                        for each in (first, later, later / first)
                    ),
                )


if __name__ == "__main__":
    for part in (latency, unseen, rest):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
