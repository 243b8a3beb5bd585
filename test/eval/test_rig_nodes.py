"""The rig's nodes as separate processes, in real time, against the twin."""

import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from commands import finish, refuse, start, succeed
from live import TRAJECTORY, client_in, running_twin
from rosbags.rosbag2 import Reader

from ballplate_control.graph import Graph, NodeSpec, private_namespace
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.marker_node import MARKERS
from ballplate_eval.supervisor import start_node, started, stop
from ballplate_eval.tables import from_csv

RESIDUAL = NodeSpec("ballplate_control", "residual_node", "residual_node")


def enable(twin):
    """Enable, and wait for the stream. On an overloaded machine it may rightly stop at once."""
    sent = twin.heard[TRAJECTORY]
    for _ in range(5):
        count = len(sent)
        twin.call("arm/enable")
        twin.spin(1)
        if len(sent) > count + 10 and twin.heard[m.PLATE_STATE][-1].header.frame_id != "idle":
            return
    pytest.fail(f"the arm did not stay enabled: {twin.health}")


def assert_silent(twin):
    twin.spin(0.2)
    count = len(twin.heard[TRAJECTORY])
    twin.spin(0.4)
    assert len(twin.heard[TRAJECTORY]) == count


def tilt(twin):
    return np.abs(twin.heard[m.PLATE_STATE][-1].position).max()


def test_a_session_through_pixels(tmp_path):
    with running_twin(tmp_path, controller="node") as twin:
        twin.watch(TRAJECTORY, m.PLATE_STATE, m.REFERENCE, m.BALL_STATE)
        report = finish(start("check", "--namespace", twin.graph.namespace, "--seconds", 2))[1]
        for name in ("program", "slider", "joints", "pose", "calibration", "markers", "ball"):
            assert f"ok   {name}" in report

        # Started by hand and late, it still gets the latched gains.
        assert twin.set("pid_node", kp=2).successful
        twin.processes["residual_node"] = start_node(twin.graph, RESIDUAL)
        twin.until_says("residual_node", "pid.kp = 0.7, not 2")
        assert "kp: should be a valid number" in twin.set("pid_node", kp="fast").reason
        assert twin.set("pid_node", kp=0.7).successful
        twin.until_says("residual_node", "running, scale 1")
        assert not twin.set("residual_node", scale=1.5).successful
        assert twin.set("reference_node", target=[0, 0]).successful
        assert "margin" in twin.set("reference_node", target=[0.3, 0.0]).reason
        assert twin.heard[TRAJECTORY] == []

        clicks = twin.node.create_publisher(m.CLICKED_POINT.type, m.CLICKED_POINT.name, 1)
        enable(twin)
        click = m.CLICKED_POINT.type(header=m.make_header(0, "plate"))
        click.point.x, click.point.y = 0.05, -0.04
        clicks.publish(click)
        twin.until(lambda: twin.heard[m.REFERENCE][-1].points[0].positions[0] == 0.05)
        twin.until(
            lambda: np.allclose(twin.heard[m.BALL_STATE][-1].position, (0.05, -0.04), atol=0.005)
        )
        twin.watch(MARKERS, m.OVERLAY)
        twin.until(lambda: twin.heard[MARKERS] and twin.heard[m.OVERLAY])
        assert twin.heard[MARKERS][-1].markers[1].points[0].x == pytest.approx(0.05, abs=0.02)
        message = twin.heard[TRAJECTORY][-1]
        assert (m.stamp_ns(message.header), len(message.points[0].velocities)) == (0, 0)

        twin.processes["camera_node"].kill()
        twin.until_says("arm_node", "stopped")
        assert tilt(twin) < 0.002
        assert_silent(twin)
    (bag,) = tmp_path.glob("rig-*")
    succeed("score", bag)
    assert from_csv(bag / "score/episodes.csv")[-1]["source"] == "truth"


def test_faults_of_the_driver_and_the_nodes(tmp_path):
    with running_twin(tmp_path, sensing="position", scale="1") as twin:
        twin.watch(TRAJECTORY, m.PLATE_STATE)
        enable(twin)
        twin.set("twin_node", program_running=False)
        twin.set("twin_node", program_running=True)
        twin.until_says("arm_node", "stopped")
        assert_silent(twin)

        for name in ("estimator_node", "reference_node", "pid_node", "residual_node"):
            twin.spin(0.6)  # the twin puts the ball back
            enable(twin)
            # Stopped as if killed, but able to go on: DDS would list a dead publisher for a while.
            twin.processes[name].send_signal(signal.SIGSTOP)
            twin.until(lambda: twin.heard[m.PLATE_STATE][-1].header.frame_id == "idle")
            assert tilt(twin) < 0.002
            twin.processes[name].send_signal(signal.SIGCONT)
            assert_silent(twin)

        twin.spin(0.6)
        enable(twin)
        twin.processes["recorder_node"].kill()
        (bag,) = tmp_path.glob("rig-*")
        twin.processes["recorder_node"].wait()
        succeed("score", bag)
        assert len(from_csv(bag / "score/episodes.csv")) >= 5
        replay_into(twin, bag)


def replay_into(twin, bag):
    """Play a bag in the twin's namespace: as recorded, and then remapped to the live command."""
    with Reader(bag) as reader:
        assert all(topic.startswith("/recorded/") for topic in reader.topics)
        commands = [
            bytes(data)
            for each, _, data in reader.messages()
            if each.topic.endswith("tilt/command")
        ]
    for topic, enabled in (
        (replace(m.TILT_COMMAND, name="recorded/tilt/command"), True),
        (m.TILT_COMMAND, False),
    ):
        player = twin.node.create_publisher(topic.type, topic.name, topic.qos)
        for data in commands[-150:]:
            player.publish(data)
            twin.spin(0.004)
        assert (twin.heard[m.PLATE_STATE][-1].header.frame_id != "idle") == enabled
    twin.until_says("arm_node", "2 publishers")
    assert_silent(twin)


def test_ctrl_c_levels_the_plate_before_the_node_exits(tmp_path, capfd):
    with running_twin(tmp_path, sensing="position") as twin:
        twin.watch(TRAJECTORY, m.PLATE_STATE)
        enable(twin)
        twin.set("reference_node", blend_s=0.5, target=[0.15, 0.0])
        twin.until(lambda: tilt(twin) > 0.03)
        arm = twin.processes["arm_node"]
        arm.send_signal(signal.SIGINT)
        twin.until(lambda: arm.poll() is not None)
        twin.spin(0.1)
        assert arm.returncode == 0
        assert tilt(twin) < 0.003
    assert "Traceback" not in capfd.readouterr().err


def test_each_node_starts_alone_and_says_what_it_waits_for():
    waits = {
        "estimator_node": "waiting for camera/image_raw",
        "reference_node": "waiting for ball/state",
        "pid_node": "waiting for /clock",
        "residual_node": "waiting for ball/state, reference, plate/state, tilt/pid",
        "mpc_node": "waiting for ball/state",
        "arm_node": "program's state is unknown",
    }
    nodes = [
        NodeSpec("ballplate_control", name, name, {"use_sim_time": name == "pid_node"})
        for name in waits
    ]
    graph = Graph(private_namespace(), nodes, isolated=True)
    with started(graph) as processes, client_in(graph.namespace) as client:
        for name, text in waits.items():
            client.until(lambda name=name, text=text: text in client.health.get(name, ""))
        assert "unknown" in client.call("arm/enable").message
        stop(processes.values())
        assert [process.returncode for process in processes.values()] == [0] * len(waits)


@pytest.mark.parametrize(
    ("parameter", "message"),
    [("kp:=fast", "kp: should be a valid number"), ("kpp:=1", "unknown parameter 'kpp'")],
)
def test_a_bad_parameter_ends_the_node_and_is_named(parameter, message):
    command = [sys.executable, "-m", "ballplate_control.nodes", "ballplate_control.nodes.pid_node"]
    status, output = finish(
        start("--ros-args", "-r", f"__ns:={private_namespace()}", "-p", parameter, command=command)
    )
    assert status == 1
    assert message in output


def test_the_check_fails_with_fixes_when_nothing_runs():
    status, output = finish(start("check", "--namespace", private_namespace(), "--seconds", 0.5))
    assert status == 1
    assert "start the UR driver" in output
    assert "start the camera's driver" in output


def test_score_refuses_what_is_no_bag(tmp_path):
    assert "is not a bag" in refuse("score", tmp_path)


def test_the_rigs_code_needs_neither_mujoco_nor_torch():
    nodes = "arm controller estimator marker mpc pid preflight reference residual".split()
    modules = [f"ballplate_control.nodes.{name}_node" for name in nodes]
    modules += ["ballplate_control.nodes.camera_input", "ballplate_control.rig_graph"]
    others = "nodes.recorder_node scoring identification domain_file footage.tracking footage.sheet"
    modules += [f"ballplate_eval.{name}" for name in others.split()]
    program = f"""
import importlib, sys
class Blocker:
    def find_spec(self, name, *_):
        if name in ("mujoco", "torch"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Blocker())
for name in {modules}:
    importlib.import_module(name)
from ballplate_control.nodes import base, residual_node
residual_node.ResidualNode.run = lambda self, executor: executor.spin_once()
base.run_node(residual_node.ResidualNode, ["--ros-args", "-r", "__ns:={private_namespace()}"])
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
