import numpy as np
import pytest

from ballplate_eval.benchmark.metrics import score
from ballplate_eval.benchmark.trace import Trace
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
