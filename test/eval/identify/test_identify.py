import numpy as np
import pytest
from commands import finish, refuse, start, succeed
from rig_bags import record, simulated_ticks, write_ticks
from tables import from_csv

from ballplate_eval.bags.journal import JOURNAL, recover
from ballplate_eval.bags.recording import read_bag
from ballplate_eval.config import load_config
from ballplate_sim.domains import Domain


@pytest.mark.parametrize(
    ("shape", "keys", "verdict"),
    [
        (
            "circle",
            {"delay_s": 0.1, "lag_s": 0.08, "gravity_scale": 1.19, "frame_loss": 0.05},
            "within",
        ),
        (
            "square",
            {"delay_s": 0.0333, "lag_s": 0.3, "gravity_scale": 0.7, "noise_m": 0.004},
            "ranges in lag_s",
        ),
    ],
)
def test_it_recovers_a_rig_and_writes_its_domain(tmp_path, shape, keys, verdict):
    record(tmp_path / "bag", shape, rolling_resistance=0.005, tilt_bias_rad=0.012, **keys).close()
    assert verdict in succeed("identify", tmp_path / "bag")
    assert "already exists" in refuse("identify", tmp_path / "bag")
    config = load_config(tmp_path / "bag/domain.yaml")
    found, true = (
        config.domains["my_rig"],
        Domain(rolling_resistance=0.005, tilt_bias_rad=0.012, **keys),
    )
    assert found.delay_s == pytest.approx(true.delay_s, abs=1 / 30)
    for key in ("lag_s", "gravity_scale", "noise_m", "rolling_resistance", "tilt_bias_rad"):
        assert getattr(found, key) == pytest.approx(getattr(true, key), rel=0.15)
    assert config.training.ranges.lag_s[0] < keys["lag_s"] < config.training.ranges.lag_s[1]


def test_it_finds_the_camera_the_plate_and_the_ball_and_says_how_well_it_fits(tmp_path):
    keys = {"camera_latency_s": 0.08, "dome_m": -0.0015, "imbalance_m": 0.0002, "swing_s": 0.06}
    record(tmp_path / "bag", "square", noise_m=0.001, outlier_rate=0.005, **keys).close()
    output = succeed("identify", tmp_path / "bag")
    assert "Camera latency" in output and "badly" not in output
    found = load_config(tmp_path / "bag/domain.yaml").domains["my_rig"]
    assert {key: getattr(found, key)[0] for key in keys} == pytest.approx(keys, rel=0.15)


def test_it_says_when_its_model_fits_badly(tmp_path):
    ticks = simulated_ticks("figure8", 30)
    write_ticks(
        tmp_path / "bag", [(t, tick, u * (1 + np.sin(t) / 2)) for t, tick, u in ticks]
    ).close()
    assert "The arm's model fits badly" in succeed("identify", tmp_path / "bag")


def test_a_still_ball_is_too_little_motion_and_is_scored_from_the_estimate(tmp_path):
    record(tmp_path / "bag", "hold", seconds=20).close()
    assert "too little motion" in refuse("identify", tmp_path / "bag")
    assert "come from the estimate" in succeed("score", tmp_path / "bag")
    (row,) = from_csv(tmp_path / "bag/score/episodes.csv")
    assert (row["source"], row["steps"]) == ("estimate", 600)


def test_a_bag_that_was_cut_off_is_rebuilt_up_to_its_torn_end(tmp_path):
    bag = record(tmp_path / "bag", seconds=2)
    bag.sync()
    status, output = finish(start("score", bag.path))
    assert status == 1 and "still being recorded" in output
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut" / JOURNAL).write_bytes((bag.path / JOURNAL).read_bytes()[:-700] + bytes(4096))
    bag.close()
    recover(tmp_path / "cut")
    (whole,), (cut,) = read_bag(bag.path)[1], read_bag(tmp_path / "cut")[1]
    assert 57 <= len(cut.times) < 60
    assert (cut.trace.measured == whole.trace.measured[: len(cut.times)]).all()
    assert not (tmp_path / "cut" / JOURNAL).exists()
