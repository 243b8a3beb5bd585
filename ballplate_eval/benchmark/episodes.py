"""The rows of ``episodes.csv``."""

import math
from pathlib import Path

import numpy as np

from ballplate_control.errors import UserError
from ballplate_control.references.lookup import find_shape
from ballplate_eval.benchmark.csv_rows import from_csv
from ballplate_eval.benchmark.metrics import METRICS, Row, Trace, score
from ballplate_eval.benchmark.plan import Batch
from ballplate_eval.config import Config
from ballplate_sim.domains import Domain

#: Every release has written these.
_ESSENTIAL = ("domain", "controller", "seed", "dropped", "steps", "rmse_m")


def episode_rows(batch: Batch, trace: Trace, config: Config) -> list[Row]:
    """The rows of ``episodes.csv`` for a batch."""
    pushed = np.array([each.values["push_m_s"] > 0 for each in batch.draws])
    metrics = score(trace, config.control.rate_hz, config.episode, pushed)
    shape = find_shape(batch.reference, config.plate)
    return [
        Row(domain=domain, controller=batch.controller, seed=draw.seed)
        | row
        | draw.values
        | dict(zip(("start_x_m", "start_y_m"), draw.start_m.tolist(), strict=True))
        | dict(zip(shape.names, shape.draw(draw.seed).tolist(), strict=True))
        for domain, draw, row in zip(batch.domains, batch.draws, metrics, strict=True)
    ]


def read_episodes(path: Path) -> list[Row]:
    """Stored rows, with today's columns.

    A metric that is newer than the file is empty, and a newer domain key has its default.
    """
    try:
        rows = from_csv(path)
    except (ValueError, AttributeError) as error:
        raise UserError(f"{path} is damaged: {error}") from None
    if missing := [key for key in _ESSENTIAL if rows and key not in rows[0]]:
        raise UserError(f"{path} is damaged: it lacks {', '.join(missing)}")
    blank: Row = dict.fromkeys((*_ESSENTIAL[:3], *METRICS), math.nan)
    blank |= {key: low for key, (low, _) in Domain()}
    return rows if rows and rows[0].keys() >= blank.keys() else [blank | row for row in rows]
