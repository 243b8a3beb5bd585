"""A trial's folder, from bags of simulated episodes."""

import pytest
from commands import episodes, refuse, succeed
from rig_bags import simulated_ticks, write_ticks

from ballplate_control.controllers.policy import SHIPPED
from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import private_namespace
from ballplate_control.rig import Rig
from ballplate_eval.trial.trial_folder import Trial, TrialRequest

NOWHERE = ("--namespace", private_namespace())
REQUEST = TrialRequest(controllers=("pid", "adaptive"), episodes=1, reference="figure8", seconds=12)


def attempt(trial, controller, seconds=13, **keys):
    ticks = simulated_ticks("figure8", seconds, 0, controller, camera_latency_s=0.05, **keys)
    labels = {"controller": controller, "path": "figure8, seed 0"}
    write_ticks(trial.new_bag(controller, 0), ticks, [(0, labels)]).close()


def test_the_controllers_take_turns_to_go_first(tmp_path):
    trial = Trial.begin(tmp_path, REQUEST.changed({"episodes": 2}), Rig(), SHIPPED)
    assert trial.order == [("pid", 0), ("adaptive", 0), ("adaptive", 1), ("pid", 1)]


def test_a_drop_counts_also_after_a_kill_and_an_episode_that_was_cut_short_does_not(tmp_path):
    trial = Trial.begin(tmp_path, REQUEST, Rig(), SHIPPED)
    attempt(trial, "adaptive", seconds=8)
    assert "cut short" in trial.judge("adaptive", 0)
    attempt(trial, "adaptive")
    attempt(trial, "pid", push_m_s=1.0)
    assert "Camera latency" in succeed("trial", "--resume", "--out", tmp_path, *NOWHERE)
    rows = episodes(tmp_path)
    assert [rows["rig", name, 0]["dropped"] for name in REQUEST.controllers] == [1, 0]
    assert 180 < rows["rig", "pid", 0]["steps"] < 195
    assert rows["rig", "adaptive", 0]["settled_rmse_m"] < 0.004
    assert rows["simulated", "pid", 0]["camera_latency_s"] == pytest.approx(0.05, abs=0.015)
    assert len(list(tmp_path.glob("attempts/*/*/*"))) == 1


def test_it_resumes_only_on_the_same_rig(tmp_path):
    Trial.begin(tmp_path, REQUEST, Rig(), SHIPPED)
    with pytest.raises(UserError, match=r"pid\.kp changed"):
        Trial.begin(tmp_path, REQUEST, Rig().changed({"pid": {"kp": 1}}), SHIPPED)


def test_a_name_that_the_rig_lacks_is_refused_and_a_class_is_kept(tmp_path):
    rig = Rig().changed({"controllers": {"own": {"use": "own_classes:Pd"}}})
    with pytest.raises(UserError, match="unknown controller 'onw'; valid: own, pid"):
        Trial.begin(tmp_path, REQUEST.changed({"controllers": ["onw"]}), rig, SHIPPED)
    Trial.begin(tmp_path, request := REQUEST.changed({"controllers": ["own"]}), rig, SHIPPED)
    (tmp_path / "sources/own/own_classes.py").write_text("as it was then")
    with pytest.raises(UserError, match=r"own_classes\.py changed since"):
        Trial.begin(tmp_path, request, rig, SHIPPED)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--baseline", "mpc"), "valid: pid, residual"),
        (("--episodes", "0"), "episodes"),
        (("--resume",), "nothing to resume"),
    ],
)
def test_a_bad_request_is_refused_before_the_rig_is_touched(tmp_path, arguments, message):
    assert message in refuse("trial", "--out", tmp_path / "new", *arguments, *NOWHERE)
