import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballplate_control.estimation.pacing import Pacer

DT = 1 / 30


def ticks_of(arrivals, stamps):
    """Each tick's time, its dt, whether it has an image, and that image's corrected age."""
    pacer, ticks, taken = Pacer(DT), [], []

    def tick(now):
        beat = pacer.tick(now)
        ticks.append((now, beat.elapsed_s, beat.has_image, now - taken[-1] - beat.extra_age_s))

    for now, stamp in zip(arrivals, stamps, strict=True):
        while pacer.deadline < now:
            tick(pacer.deadline)
        taken += [stamp] * pacer.offer(now, stamp)
        if pacer.deadline <= now:
            tick(now)
    return np.array(ticks).T


@pytest.mark.parametrize("rate", [15, 20, 25, 28, 31, 40, 45, 50, 59, 75, 90, 100, 120])
def test_any_steady_camera_gives_30_hz_and_pictures_of_one_age(rate):
    exposures = np.arange(0, 22, 1 / rate)
    times, elapsed, seen, ages = ticks_of(exposures + 0.1, exposures)[:, -600:]
    assert np.diff(times).mean() == pytest.approx(DT, rel=0.002)
    assert elapsed.mean() == pytest.approx(DT, rel=0.002)
    assert seen.mean() == pytest.approx(min(rate / 30, 1), abs=0.01)
    assert np.std(ages[seen > 0]) < 0.001


@pytest.mark.parametrize("rate", [29.97, 30, 30.2, 60])
def test_a_jittery_camera_with_late_stamps_gives_30_hz(rate):
    random, exposures = np.random.default_rng(0), np.arange(0, 20, 1 / rate)
    stamps = exposures - 0.7 + random.uniform(-0.002, 0.002, len(exposures))
    _, elapsed, seen, _ = ticks_of(exposures + random.uniform(0, 0.012, len(exposures)), stamps)
    assert len(elapsed) == pytest.approx(600, abs=6)
    assert seen.all()
    assert elapsed == pytest.approx(DT, abs=0.005)


def test_gaps_are_filled_with_coasting_ticks():
    exposures = np.delete(np.arange(90) * DT, [10, 30, 31, 32, 33])
    times, elapsed, seen, _ = ticks_of(exposures, exposures)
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
    _, elapsed, seen, _ = ticks_of(np.arange(8) * DT, stamps)
    assert (elapsed > 0).all()
    assert seen[-3:].all()


def test_endless_repeats_are_never_measurements():
    assert ticks_of(np.arange(60) * DT, np.ones(60))[2].sum() == 1


@given(st.lists(st.tuples(st.floats(0, 0.2), st.floats(-5, 5)), min_size=1, max_size=40))
def test_no_stamps_give_a_bad_dt(frames):
    gaps, stamps = np.array(frames).T
    elapsed = ticks_of(gaps.cumsum(), stamps)[1]
    assert ((elapsed > 0) & (elapsed <= 3 * DT)).all()
