"""The launch files under the real ``ros2 launch``, in a sourced workspace."""

import os
import shutil
import signal

import pytest
from commands import (
    assert_gone,
    assert_same,
    children,
    config_file,
    episodes,
    finish,
    start,
    succeed,
)

pytest.importorskip("launch_ros", reason="needs a ROS 2 install with launch_ros")

from ament_index_python import has_resource
from live import client_in

from ballplate_control.graphs.graph import private_namespace

if not (shutil.which("ros2") and has_resource("packages", "ballplate_eval")):
    pytest.skip("needs the workspace built with colcon and sourced", allow_module_level=True)


def launch(*arguments):
    return start(*arguments, command=["ros2", "launch"])


def test_the_benchmark_gives_the_commands_results_and_exits(tmp_path):
    chosen = {"config": config_file(tmp_path), "domains": "full_dr", "episodes": 3}
    run = launch(
        "ballplate_eval",
        "benchmark.launch.py",
        f"out:={tmp_path / 'a'}",
        *(f"{k}:={v}" for k, v in chosen.items()),
    )
    succeed("benchmark", "--out", tmp_path / "b", *(f"--{k}={v}" for k, v in chosen.items()))
    assert finish(run)[0] == 0
    assert_same(episodes(tmp_path / "a"), episodes(tmp_path / "b"))


@pytest.mark.parametrize(
    ("argument", "message"),
    [("domains:=moon", "valid: standard"), ("episods:=3", "unknown launch argument")],
)
def test_a_bad_argument_fails_the_launch(tmp_path, argument, message):
    status, output = finish(
        launch("ballplate_eval", "benchmark.launch.py", f"out:={tmp_path}", argument)
    )
    assert status != 0
    assert message in output


@pytest.mark.parametrize(
    ("package", "file", "arm"),
    [
        ("ballplate_control", "rig.launch.py", "state is unknown"),
        ("ballplate_sim", "twin.launch.py", "arm/enable"),
    ],
)
def test_the_rig_starts_silent_records_and_ends_cleanly(tmp_path, package, file, arm):
    namespace = private_namespace()
    run = launch(package, file, f"namespace:={namespace}", f"bags:={tmp_path}")
    try:
        with client_in(namespace) as client:
            client.until_says("arm_node", arm)
            client.until_says("recorder_node", "recording")
        nodes = children(run)
    finally:
        os.killpg(run.pid, signal.SIGINT)
    assert finish(run)[0] == 0
    assert_gone(nodes)
    assert list(tmp_path.glob("rig-*/metadata.yaml"))
