"""The rows of ``episodes.csv``."""

import numpy as np

from ballplate_control.references.lookup import find_shape
from ballplate_eval.benchmark.metrics import Row, score
from ballplate_eval.benchmark.plan import Batch
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.config import Config
from ballplate_sim.actuator import values_run


def episode_rows(batch: Batch, trace: Trace, config: Config) -> list[Row]:
    """The rows of ``episodes.csv`` for a batch."""
    pushed = np.array([each.values["push_m_s"] > 0 for each in batch.draws])
    metrics = score(trace, config.control.rate_hz, config.episode, pushed)
    shape = find_shape(batch.reference, config.plate)
    return [
        Row(domain=domain, controller=batch.controller, seed=draw.seed)
        | row
        | values_run(draw.values, config.control)
        | dict(zip(("start_x_m", "start_y_m"), draw.start_m.tolist(), strict=True))
        | dict(zip(shape.names, shape.draw(draw.seed).tolist(), strict=True))
        for domain, draw, row in zip(batch.domains, batch.draws, metrics, strict=True)
    ]
