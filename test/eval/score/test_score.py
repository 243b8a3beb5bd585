from dataclasses import replace

import numpy as np
import pytest
from commands import succeed
from rig_bags import simulated_ticks, write_ticks
from tables import from_csv


def scored(folder, ticks, changes=()):
    write_ticks(folder / "bag", ticks, changes).close()
    return succeed("score", folder / "bag"), from_csv(folder / "bag/score/episodes.csv")


def test_each_stretch_between_changes_has_a_labelled_row(tmp_path):
    changes = [
        (0, {"path": "=hold"}),
        (1 / 30, {"controller": "residual", "scale": 0.0}),
        (2, {"controller": "residual", "scale": 1.0}),
        (3, {"path": "circle"}),
        (3, {"controller": "pid", "scale": ""}),
    ]
    _, rows = scored(tmp_path, simulated_ticks("hold", 4), changes)
    shown = [[row[key] for key in ("start_s", "steps", "controller", "path")] for row in rows]
    assert shown == [
        [0, 60, "residual", "=hold"],
        [2, 30, "residual", "=hold"],
        [3, 30, "pid", "circle"],
    ]
    assert [row["scale"] for row in rows[:2]] == [0, 1]
    assert len(list(tmp_path.glob("bag/score/episode_0*.png"))) == 3


def test_a_late_camera_is_allowed_for_and_a_ball_that_is_lifted_off_has_not_dropped(tmp_path):
    ticks = simulated_ticks("figure8", 25, camera_latency_s=0.1, outlier_rate=0.01)
    gone = dict.fromkeys(("measured", "position"), np.full((1, 2), np.nan))
    ticks[-30:] = [(time, replace(tick, **gone), command) for time, tick, command in ticks[-30:]]
    output, (row,) = scored(tmp_path, ticks)
    assert "(fitted)" in output
    assert (row["dropped"], row["steps"]) == (0, pytest.approx(717, abs=1))
    assert row["settled_rmse_m"] < 0.003  # the pictures themselves are 8 mm behind


def test_a_ball_that_rolls_over_the_edge_has_dropped(tmp_path):
    _, (row,) = scored(tmp_path, simulated_ticks("hold", 8, push_m_s=1.0))
    assert row["dropped"] == 1 and 180 < row["steps"] < 195
