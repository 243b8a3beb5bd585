"""The rig's nodes as separate processes, in real time, against the twin."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
from commands import finish, refuse, start, succeed
from live import HOME, TRAJECTORY, client_in, enable, is_home, watched_twin
from rosbags.rosbag2 import Reader
from tables import from_csv

from ballplate_control.arm.driver_state import DriverSettings
from ballplate_control.arrays import limit_norm
from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import Graph, NodeSpec, private_namespace
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.driver_topics import JOINT_STATES
from ballplate_control.nodes.marker_node import MARKERS
from ballplate_eval.bags.recording import read_bag
from ballplate_eval.runtime.supervisor import start_node, started, stop

RESIDUAL = NodeSpec("ballplate_control", "residual_node", "residual_node")


def assert_silent(twin):
    now_ns = time.time_ns()
    assert twin.after(m.PLATE_STATE, 0.4).header.frame_id == "idle"
    assert twin.sent_ns[TRAJECTORY] < now_ns


def assert_levels_and_stops(twin, reason):
    twin.until_says("arm_node", f"stopped: {reason}")
    assert_silent(twin)
    assert is_home(twin.heard[TRAJECTORY][-1])


def wait_until_recorded(twin, bag, enablings):
    """The recorder may discover a new node seconds after the others have. Gives a copy of the bag."""
    copy = bag.parent / "copy"

    def recorded():
        twin.after(m.PLATE_STATE, 0.2)
        shutil.rmtree(copy, ignore_errors=True)
        with suppress(UserError):  # it holds no episode yet
            return len(read_bag(shutil.copytree(bag, copy))[1]) == enablings

    twin.until(recorded)
    return copy


def test_a_session_through_pixels(tmp_path):
    with watched_twin(tmp_path, controller="node") as twin:
        # The camera's rate is the one finding that depends on the computer's load.
        (tmp_path / "slow.yaml").write_text("control: {rate_hz: 10}")
        check = start(
            "check", "--namespace", twin.graph.namespace, "--config", tmp_path / "slow.yaml"
        )
        status, report = finish(check)
        assert (status, report.count("ok   ")) == (0, 10), report

        # Started by hand and late, it still gets the latched gains.
        assert twin.set("pid_node", kp=2).successful
        twin.processes["residual_node"] = start_node(twin.graph, RESIDUAL)
        twin.until_says("residual_node", "pid.kp = 0.7, not 2")
        twin.watch(m.TILT_PID)
        command = twin.after(m.TILT_COMMAND, 1)
        twin.after(m.TILT_PID)
        (pid,) = (each for each in twin.heard[m.TILT_PID] if each.header == command.header)
        assert command.position == pytest.approx(limit_norm(np.array(pid.position), 0.15))
        assert "kp: should be a valid number" in twin.set("pid_node", kp="fast").reason
        assert twin.set("pid_node", kp=0.7).successful
        twin.until_says("residual_node", "running, scale 1")
        assert not twin.set("residual_node", scale=1.5).successful
        assert twin.set("reference_node", target=[0, 0]).successful
        assert "margin" in twin.set("reference_node", target=[0.3, 0.0]).reason
        assert twin.heard[TRAJECTORY] == []

        clicks = twin.node.create_publisher(m.CLICKED_POINT.type, m.CLICKED_POINT.name, 1)
        twin.until(clicks.get_subscription_count)
        enable(twin)
        clicks.publish(m.CLICKED_POINT.type(header=m.make_header(0, "twin/plate")))
        twin.until_says("reference_node", "ignored a clicked_point")
        click = m.CLICKED_POINT.type(header=m.make_header(0, "plate"))
        click.point.x, click.point.y = 0.05, -0.04
        clicks.publish(click)
        twin.until(lambda: twin.after(m.REFERENCE).points[0].positions[0] == 0.05)
        twin.until(
            lambda: np.allclose(twin.after(m.BALL_STATE).position, (0.05, -0.04), atol=0.005)
        )
        twin.watch(MARKERS, m.OVERLAY)
        twin.after(m.OVERLAY)
        twin.until(
            lambda: any(abs(p.x - 0.05) < 0.01 for p in twin.after(MARKERS).markers[1].points)
        )
        message = twin.heard[TRAJECTORY][-1]
        assert (m.stamp_ns(message.header), len(message.points[0].velocities)) == (0, 0)
        assert [point.time_from_start.nanosec for point in message.points] == [0, 50_000_000]
        assert twin.set("residual_node", controller="pid").successful
        twin.until_says("residual_node", "running pid")
        assert "valid: pid" in twin.set("residual_node", controller="pdi").reason

        stop([twin.processes["camera_node"]])
        assert_levels_and_stops(twin, "the ball is not seen")
    (bag,) = tmp_path.glob("rig-*")
    succeed("score", bag)
    rows = from_csv(bag / "score/episodes.csv")[-2:]
    assert [(row["controller"], row["path"], row["source"]) for row in rows] == [
        (name, "hold at 0.05, -0.04 m", "truth") for name in ("residual", "pid")
    ]


def test_faults_of_the_driver_and_the_nodes(tmp_path):
    with watched_twin(tmp_path, sensing="position", scale="1") as twin:
        (bag,) = tmp_path.glob("rig-*")
        enable(twin)
        wait_until_recorded(twin, bag, 1)
        twin.set("twin_node", program_running=False)
        twin.until_says("arm_node", "stopped: the")
        twin.set("twin_node", program_running=True)
        assert_silent(twin)

        for count, name in enumerate(
            ("estimator_node", "reference_node", "pid_node", "residual_node"), 2
        ):
            enable(twin)
            wait_until_recorded(twin, bag, count)
            # Not SIGKILL: after that DDS can hold up the other nodes, and the arm may then stop
            # for stale joints instead. benchmarks/kills.py measures that case.
            stop([twin.processes[name]])
            assert_levels_and_stops(twin, "the ball" if name == "estimator_node" else "no fresh")
            (node,) = (each for each in twin.graph.nodes if each.name == name)
            twin.processes[name] = start_node(twin.graph, node)
            twin.after(m.TILT_COMMAND)
            assert_silent(twin)

        epoch = enable(twin)
        replay_into(twin, wait_until_recorded(twin, bag, 6), epoch)
        twin.processes["recorder_node"].kill()
    succeed("score", bag)
    assert len({row["seed"] for row in from_csv(bag / "score/episodes.csv")}) == 6


def replay_into(twin, bag, epoch):
    """Play a bag in the twin's namespace: as recorded, and then remapped to the live command."""
    with Reader(bag) as reader:
        assert all(topic.startswith("/recorded/") for topic in reader.topics)
        commands = [
            bytes(data)
            for each, _, data in reader.messages()
            if each.topic.endswith("tilt/command")
        ]

    def play(name):
        player = twin.node.create_publisher(m.TILT_COMMAND.type, name, m.TILT_COMMAND.qos)
        for data in commands[-150:]:
            player.publish(data)
            twin.spin(0.004)

    play("recorded/tilt/command")
    assert twin.after(m.PLATE_STATE).header.frame_id == epoch
    play("tilt/command")
    twin.until_says("arm_node", "2 publishers")
    assert_silent(twin)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_ctrl_c_or_a_closed_terminal_levels_the_plate_first(tmp_path, capfd, number):
    with watched_twin(tmp_path, sensing="position", domain="leaning") as twin:
        enable(twin)
        # On this table the plate stays tilted for as long as it balances.
        twin.until(lambda: np.linalg.norm(twin.after(m.PLATE_STATE).position) > 0.03)
        arm = twin.processes["arm_node"]
        arm.send_signal(number)
        twin.until(lambda: arm.poll() is not None)
        assert arm.returncode == 0
        twin.watch(JOINT_STATES)
        joints = DriverSettings().joint_names()
        twin.until(
            lambda: np.allclose(m.by_name(twin.after(JOINT_STATES), joints), HOME, atol=1e-4)
        )
    assert "Traceback" not in capfd.readouterr().err


def test_each_node_starts_alone_and_says_what_it_waits_for():
    waits = {
        "estimator_node": "waiting for camera/image_raw",
        "reference_node": "waiting for ball/state",
        "pid_node": "waiting for /clock",
        "residual_node": "waiting for ball/state, plate/state, reference, tilt/pid",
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
    assert "set driver.controller" in output


def test_score_refuses_what_is_no_bag(tmp_path):
    assert "is not a bag" in refuse("score", tmp_path)


def test_the_rigs_code_needs_neither_mujoco_nor_torch():
    nodes = "arm controller estimator marker mpc pid preflight reference residual".split()
    modules = [f"ballplate_control.nodes.{name}_node" for name in nodes]
    modules += ["ballplate_control.nodes.common.camera_input", "ballplate_control.graphs.rig_graph"]
    others = "nodes.recorder_node nodes.trial_node trial.conclusion report.page score.scoring identify.fit identify.domain_file footage.tracking footage.sheet"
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
from ballplate_control.nodes import residual_node
residual_node.ResidualNode.run = lambda self, executor: executor.spin_once()
residual_node.run_node(residual_node.ResidualNode, ["--ros-args", "-r", "__ns:={private_namespace()}"])
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
