"""The four additions that docs/architecture.md shows, applied to a copy of the source and run."""

import os
import re
import shutil
import sys

import numpy as np
import pytest
from commands import ROOT, assert_same, config_file, episodes, finish, start
from tables import from_csv

from ballplate_control.controllers.policy import load_policy

SETTINGS = """
episode: {ticks: 240}
pd: {kp: 0.45}
domains: {shifted: {offset_m: 0.01}}
training: {lanes: 8, width: 16}
"""
TWIN = """
from ballplate_control.rig import Rig
from ballplate_sim.domains import Domain, draw
from ballplate_sim.twin.simulation import Twin
print(Twin(Rig(), draw(Domain(offset_m=0.01, noise_m=0), 0), 30).scene()[1].round(6).tolist())
"""


def apply(diff, folder):
    """A file's name, then lines to add, below a line that the file has unless it is new."""
    name, *lines = diff.splitlines()
    path = folder / name.removeprefix("+++ ")
    added = "".join(line[1:] + "\n" for line in lines if line.startswith("+"))
    above = "".join(line[1:] + "\n" for line in lines if line.startswith(" "))
    text = path.read_text(encoding="utf-8") if above else ""
    assert text.count(above) == 1, diff
    path.write_text(text.replace(above, above + added), encoding="utf-8")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "test/stored/format_1", folder, dirs_exist_ok=True)
    for package in ROOT.glob("ballplate_*"):
        shutil.copytree(package, folder / package.name)
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    diffs = re.findall(r"```diff\n(.*?)```", page, re.S)
    assert len(diffs) == 6
    for diff in diffs:
        apply(diff, folder)
    config_file(folder, SETTINGS)
    return folder


@pytest.fixture
def run(folder):
    def call(words, **options):
        paths = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
        environment = os.environ | {"PYTHONPATH": paths}
        status, output = finish(start(*words.split(), cwd=folder, env=environment, **options))
        assert status == 0, output
        return output

    return call


def test_the_controller_key_and_metric_run_everywhere(folder, run):
    chosen = "--config config.yaml --controllers pd,residual --domains shifted --episodes 2"
    assert "Worst, mm" in run(f"benchmark --out alone {chosen} --reference hold")
    rows = episodes(folder / "alone")
    assert rows["shifted", "residual", 0]["settled_rmse_m"] == pytest.approx(0.01 * 2**0.5, rel=0.2)
    assert all(row["worst_m"] > row["rmse_m"] and not row["dropped"] for row in rows.values())
    assert all(np.isfinite(row["worst_m"]) for row in from_csv(folder / "alone/summary.csv"))
    run(f"benchmark --graph --out graph {chosen} --reference hold")
    assert_same(episodes(folder / "graph"), rows)
    run("replay --controllers pd --seconds 0.1 --out pd.gif")
    # The shipped policy has no training range for the new key.
    run("sweep offset_m=0,0.01 --controllers pd,residual --episodes 1 --out new_sweep")
    assert "[0.01, 0.01]" in run("", command=[sys.executable, "-c", TWIN])


def test_the_controller_is_tuned_and_the_input_is_trained_on(folder, run):
    pytest.importorskip("rsl_rl", reason="needs the extra 'train'")
    assert "kd " in run("tune pd --config config.yaml --out pd.yaml --episodes 1 --generations 1")
    run("train --config config.yaml --steps 256 --out trained")
    with np.load(folder / "trained/policy.npz") as arrays:
        assert b'"disturbance.y"' in arrays["info"].item()
    run("benchmark --policy trained/policy.npz --domains standard --episodes 1 --out with_input")
    run("train --out training --resume")
    assert len(load_policy(folder / "training/policy.npz").info.observation) == 47


def test_what_was_stored_before_them_still_opens(folder, run):
    assert "Worst" not in run("report run")
    assert np.isnan(from_csv(folder / "run/summary.csv")[0]["worst_m"])
    run("identify rig_bag")
    run(
        "sweep lag_s=0.1,0.2 delay_s=0,0.1 --config settings.yaml --episodes 2 "
        "--controllers pid,residual,pid_robust --policy policy.npz --out unfinished_sweep"
    )
    rows = from_csv(folder / "unfinished_sweep/episodes.csv")
    assert {row["offset_m"] for row in rows} == {0}
    assert {row["controller"] for row in rows if np.isnan(row["worst_m"])} >= {"pid"}
