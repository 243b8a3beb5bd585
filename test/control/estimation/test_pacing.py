import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.estimation.pacing import Pacer

DT = 1 / 30


def ticks_of(arrivals, stamps):
    """Each tick's time, its dt, and whether an image made it."""
    pacer, ticks = Pacer(DT), []
    for now, stamp in zip(arrivals, stamps, strict=True):
        while (due := pacer.deadline) < now:
            ticks.append((due, pacer.coast(due), False))
        if (elapsed := pacer.offer(now, stamp)) is not None:
            ticks.append((now, elapsed, True))
    return np.array(ticks).T


@pytest.mark.parametrize("rate", [29.97, 30, 30.2, 60])
def test_a_jittery_camera_with_late_stamps_gives_30_hz(rate):
    random, exposures = np.random.default_rng(0), np.arange(0, 20, 1 / rate)
    stamps = exposures - 0.7 + random.uniform(-0.002, 0.002, len(exposures))
    _, elapsed, seen = ticks_of(exposures + random.uniform(0, 0.012, len(exposures)), stamps)
    assert len(elapsed) == pytest.approx(600, abs=6)
    assert seen.all()
    assert elapsed == pytest.approx(DT, abs=0.005)


def test_gaps_are_filled_with_coasting_ticks():
    exposures = np.delete(np.arange(90) * DT, [10, 30, 31, 32, 33])
    times, elapsed, seen = ticks_of(exposures, exposures)
    assert (len(times), seen.sum()) == (90, 85)
    assert elapsed == pytest.approx(DT)


@pytest.mark.parametrize("rise_s", [0.03, 0.07, 0.3])
def test_a_camera_whose_latency_rises_is_still_used(rise_s):
    exposures = np.arange(90) * DT
    seen = ticks_of(exposures + rise_s * (exposures > 1), exposures)[2]
    assert seen.sum() >= 88
    assert seen[-50:].all()


def test_stamps_that_repeat_and_go_back_keep_the_ball_in_view():
    stamps = [0, 0.033, 0.033, 0.020, 0.067, 0.1, 0.133, 0.167]
    _, elapsed, seen = ticks_of(np.arange(8) * DT, stamps)
    assert (elapsed > 0).all()
    assert seen[-3:].all()


def test_endless_repeats_are_never_measurements():
    assert ticks_of(np.arange(60) * DT, np.ones(60))[2].sum() == 1


@given(st.lists(st.tuples(st.floats(0, 0.2), st.floats(-5, 5)), min_size=1, max_size=40))
def test_no_stamps_give_a_bad_dt(frames):
    gaps, stamps = np.array(frames).T
    elapsed = ticks_of(gaps.cumsum(), stamps)[1]
    assert ((elapsed > 0) & (elapsed <= 3 * DT)).all()
