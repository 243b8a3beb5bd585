"""The closed loop against the protocol's reference values."""

import numpy as np
import pytest
from commands import succeed
from tables import from_csv

from ballplate_control.controllers.factory import blueprint
from ballplate_control.references.shapes import SHAPES
from ballplate_eval.benchmark.plan import Batch
from ballplate_eval.benchmark.simulating import run_batches
from ballplate_eval.config import Config
from ballplate_sim.domains import DOMAINS, draw

# RMSE in mm of pid on an independent analytic model.
EXPECTED = {
    "standard": 20.3,
    "slippery": 20.6,
    "sticky": 23.5,
    "heavy_ball": 20.9,
    "low_gravity": 30.3,
    "high_gravity": 43.2,
    "noisy_vision": 20.7,
    "high_latency": 101,
    "full_dr": 48.9,
    "slow_camera": 78.8,
    "flaky_camera": 27.8,
    "warped_plate": 24.7,
    "lopsided_ball": 23.5,
    "springy_arm": 21.0,
    "lab": 24.5,
}
# Evenly spread over the circles' radii, so that a few episodes give a good mean.
BY_RADIUS = sorted(range(1000), key=lambda seed: SHAPES["circle"].draw(seed)[0])


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_pid_agrees_with_the_analytic_model(domain):
    draws = [draw(DOMAINS[domain], seed) for seed in BY_RADIUS[:: 3 if domain == "full_dr" else 25]]
    rows = run_batches(
        [Batch("pid", "circle", [domain] * len(draws), draws)], Config(), blueprint("pid", Config())
    )
    assert 1000 * np.mean([row["rmse_m"] for row in rows]) == pytest.approx(
        EXPECTED[domain], rel=0.15
    )


def test_the_shipped_residual_beats_the_pid_on_both_suites(tmp_path):
    succeed("benchmark", "--out", tmp_path, "--suite", "all", "--episodes", 12)
    rows = from_csv(tmp_path / "summary.csv")
    assert [row["domain"] for row in rows[::2]] == list(EXPECTED)
    for pid, residual in zip(rows[::2], rows[1::2], strict=True):
        assert residual["drop_rate"] <= pid["drop_rate"]
        assert residual["settled_rmse_m"] < min(0.005, 0.7 * pid["settled_rmse_m"])
    assert rows[1]["tilt_rate_rms"] < rows[0]["tilt_rate_rms"]
