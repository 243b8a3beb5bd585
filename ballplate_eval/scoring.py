"""The benchmark's metrics and plots for a bag."""

from pathlib import Path

import numpy as np

from ballplate_eval.files import replace_file
from ballplate_eval.metrics import Row, Trace, score
from ballplate_eval.recording import read_bag
from ballplate_eval.report import figures
from ballplate_eval.tables import to_csv

#: How many episodes are drawn: those with the largest RMSE.
PLOTS = 3


def score_bag(bag: Path, out: Path) -> list[Row]:
    """Write ``episodes.csv`` and the plots. On the rig, ``seed`` counts the enablings."""
    config, stretches = read_bag(bag)
    rate, scored = config.control.rate_hz, []
    for stretch in stretches:
        pushed, trace = np.full(len(stretch.seeds), stretch.pushed), stretch.trace
        source = "truth" if stretch.truth else "estimate"
        for lane, metrics in enumerate(score(trace, rate, config.episode, pushed)):
            one = Trace(
                *(part[:, lane, None] for part in (trace.ball, trace.reference, trace.tilt))
            )
            scored.append(({"seed": stretch.seeds[lane], **metrics, "source": source}, one))
    out.mkdir(parents=True, exist_ok=True)
    rows = [row for row, _ in scored]
    replace_file(out / "episodes.csv", to_csv(rows))
    for row, trace in sorted(scored, key=lambda each: -float(each[0]["rmse_m"]))[:PLOTS]:
        label = f"ball ({row['source']})"
        image = figures.paths({label: trace}, figures.colours([label]), rate)
        replace_file(out / f"episode_{row['seed']}.png", image)
    return rows
