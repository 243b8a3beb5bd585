import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ballplate_eval.benchmark.metrics import Trace, score
from ballplate_eval.benchmark.statistics import bootstrap, summarize, wilson
from ballplate_eval.config import EpisodeSettings


def test_metrics_of_a_known_trace():
    ball, tilt = np.zeros((2, 600, 2, 2))
    ball[:150], ball[150:], ball[100:, 1] = (0.03, 0.04), (0, 0.002), np.nan
    ball[180:210, 0], ball[330:345, 0] = 0.02, 0.02
    tilt[..., 0] = 0.001 * np.arange(600)[:, None]
    kept, dropped = score(Trace(ball, 0 * tilt, tilt), 30, EpisodeSettings(), np.ones(2, bool))
    settled = 405 * 0.002**2 + 45 * 0.0008
    expected = [0, 600, np.sqrt((150 * 0.0025 + settled) / 600), np.sqrt(settled / 450), 0.03, 0.5]
    assert list(kept.values()) == pytest.approx(expected)
    assert list(dropped.values()) == pytest.approx([1, 100, 0.05, *[np.nan] * 3], nan_ok=True)


@given(st.integers(1, 3000), st.floats(0, 1))
def test_wilson_matches_scipy(total, fraction):
    count = round(fraction * total)
    assert wilson(count, total) == pytest.approx(
        stats.binomtest(count, total).proportion_ci(method="wilson")
    )


def test_the_bootstrap_agrees_with_the_normal_interval():
    values = np.random.default_rng(0).normal(size=400)
    assert bootstrap(values) == pytest.approx(
        values.mean() + np.array([-1.96, 1.96]) * values.std() / 20, abs=0.01
    )


def test_the_difference_from_pid_is_paired_by_seed():
    common = {
        "domain": "a",
        "dropped": 0,
        "steps": 1,
        "settled_rmse_m": 1,
        "tilt_rate_rms": 1,
        "recovery_s": 1,
    }
    rows = [
        common | {"controller": name, "rmse_m": seed + shift}
        for name, shift in (("pid", 0), ("mpc", -0.5))
        for seed in range(9)
    ]
    mpc = summarize(rows)[1]
    assert [mpc["rmse_diff_m" + end] for end in ("", "_low", "_high")] == [-0.5] * 3
    assert mpc["rmse_m_high"] - mpc["rmse_m_low"] > 2
