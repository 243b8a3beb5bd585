import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.estimation.kalman import KalmanFilter, KalmanSettings

NOTHING = np.full((1, 2), np.nan)


@given(st.lists(st.tuples(st.floats(0.01, 0.05), st.floats(-0.01, 0.01) | st.none()), max_size=6))
def test_it_equals_the_textbook_filter_at_any_dt(readings):
    kalman, state, covariance = (
        KalmanFilter(KalmanSettings(), 1),
        np.zeros(2),
        np.diag([4e-6, 0.01]),
    )
    assert np.array(kalman.step(np.zeros((1, 2)), 0.03)).tolist() == [[[0, 0]], [[0, 0]]]
    for dt, reading in readings:
        transition, kick = np.array([[1, dt], [0, 1]]), np.array([dt**2 / 2, dt])
        state = transition @ state
        covariance = transition @ covariance @ transition.T + 0.25 * np.outer(kick, kick)
        if reading is not None:
            gain = covariance[0] / (covariance[0, 0] + 4e-6)
            state, covariance = (
                state + gain * (reading - state[0]),
                covariance - np.outer(gain, covariance[0]),
            )
        position, velocity = kalman.step(
            NOTHING if reading is None else np.array([[reading, 0]]), dt
        )
        assert (position[0, 0], velocity[0, 0]) == pytest.approx(state)


def test_it_coasts_then_reports_a_lost_ball_and_finds_it_anywhere():
    kalman = KalmanFilter(KalmanSettings(), 1)
    for tick in range(30):
        kalman.step(np.array([[tick / 300, 0]]), 1 / 30)
    coasted = [kalman.step(NOTHING, 1 / 30)[0][0, 0] for _ in range(12)]
    assert coasted[9] == pytest.approx(39 / 300, abs=1e-4)
    assert np.isnan(coasted[11])
    for place in ([0.11, 0.01], [-0.2, 0.1]):
        position, velocity = kalman.step(np.array([place]), 1 / 30)
        assert (position.tolist(), velocity.tolist()) == ([place], [[0, 0]])
