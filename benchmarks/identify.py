"""How well ``ballplate identify`` recovers random rigs from a minute of balancing.

python benchmarks/identify.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from ballplate_control.errors import UserError
from ballplate_eval.bags.recording import read_bag
from ballplate_eval.identify.fit import identify
from ballplate_eval.training_settings import WIDE_RANGES
from ballplate_sim.domains import draw

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from rig_bags import record

errors, refused = [], 0
for seed in range(600, 630):
    true = draw(WIDE_RANGES, seed).values | {"push_m_s": 0}
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch) / "bag", ("circle", "square", "figure8")[seed % 3], 60, **true).close()
        try:
            found = identify(*read_bag(Path(scratch) / "bag"))
        except UserError:
            refused += 1
            continue
    gain = 9.81 * true["gravity_scale"] / (1 + true["ball_inertia"])
    delay = 30 * found.domain["delay_s"] - round(30 * true["delay_s"])
    errors.append(
        [delay, 100 * (found.domain["lag_s"] / true["lag_s"] - 1), 100 * (found.gain / gain - 1)]
    )
print(
    f"{len(errors)} rigs identified, {refused} refused. Errors in delay (ticks), lag (%), gain (%):"
)
print(
    "median",
    np.median(np.abs(errors), axis=0).round(2),
    "worst",
    np.abs(errors).max(axis=0).round(2),
)
