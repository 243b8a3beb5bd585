"""Means and rates with their 95 % intervals.

Each function takes ``(domains, seeds)``, and gives the mean of the domains' means. A seed has the
same path and noise in every domain, so seeds are the independent samples, and episodes are not.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from ballplate_control.arrays import Array

RESAMPLES = 2000
#: Fewer seeds have too few different resamples, and more need none. Both get Student's interval.
BOOTSTRAPPED = range(5, 2001)
_Z = float(ndtri(0.975))

#: The estimate, and its interval's ends.
Interval = tuple[float, float, float]


def mean_interval(values: Array) -> Interval:
    """NaN is left out. Each end is the further of the bootstrap-t's and Student's.

    Errors have heavy tails: a percentile bootstrap's interval misses twice as often as it should.
    """
    known = np.isfinite(values)
    values = values[known.any(axis=1)][:, known.any(axis=0)]
    if not (count := values.shape[1]):
        return math.nan, math.nan, math.nan
    means, sizes = np.nanmean(values, axis=1), np.isfinite(values).sum(axis=1)
    mean = float(means.mean())
    if count < 2:
        return mean, math.nan, math.nan
    # What each seed adds to the estimate's error. In one domain, it is its own deviation.
    weights = np.sqrt(count * (count - 1) / (sizes * (sizes - 1).clip(1)))
    influence = np.nan_to_num((values - means[:, None]) * weights[:, None]).mean(axis=0)
    spread = float(influence.std())
    below = above = float(stdtrit(count - 1, 0.975)) / math.sqrt(count - 1)
    if count in BOOTSTRAPPED and spread > 0:
        shift, square = (_weights(count) @ np.power.outer(influence / spread, (1, 2))).T
        variance = square - shift**2
        varied = variance > 1e-9
        low, high = np.percentile(shift[varied] / np.sqrt(variance[varied]), [2.5, 97.5])
        below, above = max(below, high), max(above, -low)
    return mean, mean - below * spread, mean + above * spread


def rate_interval(events: Array) -> Interval:
    """Wilson's, for zeros and ones."""
    rate, total = float(events.mean()), _effective_size(events)
    centre = (rate * total + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(rate * (1 - rate) * total + _Z**2 / 4) / (total + _Z**2)
    return rate, (centre - half if rate else 0.0), (centre + half if rate < 1 else 1.0)


def rate_difference_interval(differences: Array) -> Interval:
    """Bonett and Price's adjusted Wald interval, for paired differences of -1, 0 and 1."""
    total = _effective_size(differences)
    more, fewer = (((differences == sign).mean() * total + 1) / (total + 2) for sign in (1, -1))
    half = _Z * math.sqrt((more + fewer - (more - fewer) ** 2) / (total + 2))
    return float(differences.mean()), max(more - fewer - half, -1), min(more - fewer + half, 1)


def _effective_size(values: Array) -> float:
    """How many independent episodes would say as much, by Kish's design effect."""
    domains, independent = len(values), values.var(axis=1).mean()
    effect = domains * values.mean(axis=0).var() / independent if independent else 1.0
    return values.size / max(effect, 1.0) if domains > 1 else values.size


@lru_cache(maxsize=4)
def _weights(count: int) -> Array:
    """How much of each resample each value is. It is seeded, so intervals repeat."""
    return np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES) / count
