"""The closed loop against the protocol's reference values and the published residual."""

import numpy as np
import pytest
from commands import succeed

from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.csv_rows import from_csv
from ballplate_eval.benchmark.plan import Batch
from ballplate_eval.benchmark.run import run_batches
from ballplate_eval.config import Config
from ballplate_sim.domains import DOMAINS, draw

# RMSE in mm of pid on an independent analytic model; drop rate and RMSE of the published residual.
EXPECTED = {
    "standard": (20.3, 0.0, 36),
    "slippery": (20.6, 0.03, 38),
    "sticky": (23.5, 0.0, 35),
    "heavy_ball": (20.9, 0.03, 39),
    "low_gravity": (30.3, 0.27, 70),
    "high_gravity": (43.2, 0.03, 37),
    "noisy_vision": (20.7, 0.03, 40),
    "high_latency": (101, 0.2, 54),
    "full_dr": (48.9, 0.07, 41),
}
# Evenly spread over the circles' radii, so that a few episodes give a good mean.
BY_RADIUS = sorted(range(1000), key=lambda seed: SHAPES["circle"].draw(seed)[0])


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_pid_agrees_with_the_analytic_model(domain):
    draws = [draw(DOMAINS[domain], seed) for seed in BY_RADIUS[:: 3 if domain == "full_dr" else 25]]
    rows = run_batches([Batch("pid", "circle", [domain] * len(draws), draws)], Config())
    assert 1000 * np.mean([row["rmse_m"] for row in rows]) == pytest.approx(
        EXPECTED[domain][0], rel=0.15
    )


def test_the_shipped_residual_beats_the_published_one_and_the_pid(tmp_path):
    succeed("benchmark", "--out", tmp_path)
    rows = from_csv(tmp_path / "summary.csv")
    assert len(rows) == 18
    for pid, residual in zip(rows[::2], rows[1::2], strict=True):
        _, drop_rate, rmse_mm = EXPECTED[residual["domain"]]
        assert residual["drop_rate"] <= drop_rate
        assert 1000 * residual["rmse_m"] <= rmse_mm
        assert residual["settled_rmse_m"] < pid["settled_rmse_m"]
