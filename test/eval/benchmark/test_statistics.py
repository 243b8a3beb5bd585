import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ballplate_eval.benchmark.intervals import (
    mean_interval,
    rate_difference_interval,
    rate_interval,
)
from ballplate_eval.benchmark.metrics import METRICS
from ballplate_eval.benchmark.statistics import Comparison
from ballplate_eval.report.verdict import verdict
from ballplate_sim.domains import SUITES


@given(st.integers(1, 3000), st.floats(0, 1))
def test_wilson_matches_scipy(total, fraction):
    count = round(fraction * total)
    expected = stats.binomtest(count, total).proportion_ci(method="wilson")
    assert rate_interval((np.arange(total) < count)[None] * 1.0)[1:] == pytest.approx(expected)


@pytest.mark.parametrize(("count", "tolerance"), [(3, 1e-12), (400, 0.01), (3000, 1e-12)])
def test_on_normal_values_the_interval_is_scipys_t(count, tolerance):
    values = np.random.default_rng(0).normal(size=count)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values[None])[1:] == pytest.approx(expected, abs=tolerance)


def test_copies_of_a_domain_narrow_no_interval():
    values = np.random.default_rng(0).normal(size=(1, 30))
    for interval, one in (
        (mean_interval, values),
        (rate_interval, 1.0 * (values > 0)),
        (rate_difference_interval, np.sign(values)),
    ):
        assert interval(one.repeat(9, axis=0)) == pytest.approx(interval(one))


def errors(random, domains, seeds):
    """Skewed, tied together by the seed, and with a fifth of the pairs lost to drops."""
    values = random.lognormal(0, 0.6, seeds) + random.exponential(size=(domains, seeds))
    return np.where(random.random(values.shape) < 0.2, np.nan, values), np.exp(0.18) + 1


def drops(random, domains, seeds):
    """Both controllers drop more on hard seeds."""
    hardness = random.random(seeds)
    first, second = (random.random((domains, seeds)) < rate * hardness for rate in (0.6, 0.3))
    return 1.0 * first - second, 0.15


@pytest.mark.parametrize("shape", [(1, 10), (1, 30), (9, 30), (1, 100)])
@pytest.mark.parametrize(
    ("sample", "interval"), [(errors, mean_interval), (drops, rate_difference_interval)]
)
def test_paired_intervals_cover_the_truth_about_95_times_in_100(sample, interval, shape):
    random, hits = np.random.default_rng(1), []
    for _ in range(1500):
        values, truth = sample(random, *shape)
        _, low, high = interval(values)
        hits.append(low <= truth <= high)
    # Ten pairs have so few outcomes that no interval of drops comes close to 95 %.
    assert 0.93 < np.mean(hits) < (0.985 if (sample, shape) == (drops, (1, 10)) else 0.97)


def table(domains, **controllers):
    """Each controller's RMSE by seed; negative for a drop."""
    return pd.DataFrame(
        dict.fromkeys(METRICS, np.nan)
        | {
            "domain": domain,
            "controller": name,
            "seed": seed,
            "dropped": int(rmse < 0),
            "steps": 9 if rmse < 0 else 600,
        }
        | {"rmse_m": abs(rmse), "settled_rmse_m": rmse / 10 if rmse > 0 else np.nan}
        for domain in domains
        for name, values in controllers.items()
        for seed, rmse in enumerate(values)
    )


def test_a_controller_that_drops_early_does_not_look_better():
    good = np.linspace(0.06, 0.09, 20)
    early = np.where(np.arange(20) < 12, -0.004, good + 0.001)
    comparison = Comparison(
        table(["a"], base=good, early=early).sample(frac=1, random_state=0), "base"
    )
    row = comparison.summary.set_index("controller").loc["early"]
    assert row.rmse_m < good.mean()
    assert [row.rmse_diff_m, row.rmse_diff_m_low, row.rmse_diff_m_high] == pytest.approx(
        [0.001] * 3
    )
    assert (row.rmse_diff_m_pairs, row.drop_rate_diff_pairs, row.drop_rate_diff) == (8, 20, 0.6)
    assert verdict(comparison) == (
        "In a, early drops more balls than base (60.0 % against 0.0 %), and its settled RMSE is "
        "higher: +0.1 [+0.1, +0.1] mm on the 8 episodes that both kept."
    ).replace("+0.1", "+0.10")


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (
            [0.021, 0.029, 0.041],
            "does not clearly differ in drops from base (0.0 % against 0.0 %), and its settled RMSE is not clearly different",
        ),
        ([-0.01] * 3, "no episode was kept by both"),
    ],
)
def test_the_verdict_claims_only_what_the_intervals_show(other, words):
    assert words in verdict(Comparison(table(["a"], base=[0.02, 0.03, 0.04], other=other), "base"))


def test_overall_rows_weigh_domains_equally_and_need_all_of_them():
    rows = [
        table([name], a=[k, -1 if k > 1 else k], b=[1, 1])
        for k, name in enumerate(SUITES["all"], 1)
    ]
    overall = Comparison(pd.concat(rows, ignore_index=True)[:-2], "a").overall
    assert overall[["domain", "controller", "settled_rmse_m"]].values.tolist() == [
        ["all domains", "a", pytest.approx(0.8)],
        ["published suite", "a", pytest.approx(0.5)],
        ["published suite", "b", pytest.approx(0.1)],
        ["rough suite", "a", pytest.approx(1.25)],
    ]
