"""The benchmark's metrics and plots for a bag."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ballplate_control.errors import UserError
from ballplate_eval.bags.recording import Segment, read_bag
from ballplate_eval.benchmark.csv_files import to_csv
from ballplate_eval.benchmark.metrics import Row, score
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.config import Config
from ballplate_eval.report import figures
from ballplate_eval.report.style import colours, images
from ballplate_eval.runtime.files import locked, replace_file
from ballplate_eval.score.stretches import Response, response_of, stretches

#: How many rows are drawn: those with the largest RMSE.
PLOTS = 3
LABELS = ("controller", "policy", "scale", "gains", "path")


def score_bag(bag: Path, out: Path) -> tuple[list[Row], Response]:
    """Write ``episodes.csv`` and the plots. On the rig, ``seed`` counts the enablings."""
    config, segments = read_bag(bag)
    response, rate = response_of(config, segments), config.control.rate_hz
    scored = [each for segment in segments for each in _score(config, segment, response)]
    if not scored:
        raise UserError(f"{bag} holds no episode: the ball was not seen while the arm was enabled")
    rows, worst = (
        [row for row, _ in scored],
        sorted(scored, key=lambda each: -float(each[0]["rmse_m"])),
    )
    with locked(out):
        replace_file(out / "episodes.csv", to_csv(pd.DataFrame(rows)))
        for row, trace in worst[:PLOTS]:
            label, later = (
                f"ball ({row['source']})",
                f"_{row['stretch']}" if row.get("stretch") else "",
            )
            image = images(partial(figures.paths, {label: trace}, colours([label]), rate), ["png"])
            replace_file(out / f"episode_{row['seed']}{later}.png", image["png"])
    return rows, response


def _score(config: Config, segment: Segment, response: Response) -> Iterator[tuple[Row, Trace]]:
    source = "truth" if segment.truth else "estimate"

    def rows(trace: Trace) -> list[Row]:
        pushed = np.full(len(segment.seeds), segment.pushed)
        metrics = score(trace, config.control.rate_hz, config.episode, pushed)
        return [
            {"seed": seed, **row, "source": source}
            for seed, row in zip(segment.seeds, metrics, strict=True)
        ]

    if segment.seeded:
        for lane, row in enumerate(rows(segment.trace)):
            yield row, segment.trace[:, lane : lane + 1]
        return
    for number, stretch in enumerate(stretches(config, segment, response)):
        labels = {key: stretch.labels.get(key, "") for key in LABELS}
        (row,) = rows(stretch.trace)
        yield (
            row | {"stretch": number, "start_s": round(stretch.start_s, 2)} | labels,
            stretch.trace,
        )
