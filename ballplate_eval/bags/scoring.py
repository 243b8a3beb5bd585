"""The benchmark's metrics and plots for a bag."""

from pathlib import Path

import numpy as np

from ballplate_eval.bags.recording import read_bag
from ballplate_eval.benchmark.csv_rows import to_csv
from ballplate_eval.benchmark.metrics import Row, Trace, score
from ballplate_eval.report import figures
from ballplate_eval.runtime.files import replace_file

#: How many episodes are drawn: those with the largest RMSE.
PLOTS = 3


def score_bag(bag: Path, out: Path) -> list[Row]:
    """Write ``episodes.csv`` and the plots. On the rig, ``seed`` counts the enablings."""
    config, segments = read_bag(bag)
    rate, scored = config.control.rate_hz, []
    for segment in segments:
        pushed, trace = np.full(len(segment.seeds), segment.pushed), segment.trace
        source = "truth" if segment.truth else "estimate"
        for lane, metrics in enumerate(score(trace, rate, config.episode, pushed)):
            one = Trace(
                *(part[:, lane, None] for part in (trace.ball, trace.reference, trace.tilt))
            )
            scored.append(({"seed": segment.seeds[lane], **metrics, "source": source}, one))
    out.mkdir(parents=True, exist_ok=True)
    rows = [row for row, _ in scored]
    replace_file(out / "episodes.csv", to_csv(rows))
    for row, trace in sorted(scored, key=lambda each: -float(each[0]["rmse_m"]))[:PLOTS]:
        label = f"ball ({row['source']})"
        image = figures.paths({label: trace}, figures.colours([label]), rate)
        replace_file(out / f"episode_{row['seed']}.png", image)
    return rows
