"""No message, however wrong, may end a node or spoil the run's bag."""

import math
import random
import time

from builtin_interfaces.msg import Duration
from commands import succeed
from live import TRAJECTORY, enable, watched_twin
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ballplate_control.arm.driver_state import JOINTS
from ballplate_control.nodes.common import driver_topics as ur
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.marker_node import MARKERS
from ballplate_sim.nodes.twin_node import SCENE

NAMES = [[], ["x"], ["x", "x"], ["y", "x"], ["x", "y"], ["x", "y", "z"], list(m.TILT), list(JOINTS)]
NUMBERS = [0.0, 0.01, -0.05, 80.0, 1e300, math.nan, math.inf]


def malformed(pick, header):
    """One message for each topic. By chance a few are in order."""

    def numbers():
        return [pick(NUMBERS) for _ in range(pick([0, 1, 2, 2, 2, 3, 6, 13]))]

    def trajectory():
        points = [
            JointTrajectoryPoint(
                positions=numbers(),
                velocities=numbers(),
                time_from_start=Duration(sec=pick([-1, 0, 1, 2])),
            )
            for _ in range(pick([0, 1, 2, 7]))
        ]
        return JointTrajectory(header=header, joint_names=pick(NAMES), points=points)

    states = (m.BALL_MEASURED, m.BALL_STATE, m.BALL_TRUTH, m.PLATE_STATE, m.TILT_PID)
    for topic in (*states, m.TILT_COMMAND, ur.JOINT_STATES, SCENE):
        fields = {name: numbers() for name in ("position", "velocity", "effort")}
        yield topic, JointState(header=header, name=pick(NAMES), **fields)
    yield m.REFERENCE, trajectory()
    yield TRAJECTORY, trajectory()
    for topic in (m.PID_GAINS, m.RUNNING):
        yield topic, String(data=pick(["", "{", "[]", '{"kp": "fast"}', '{"epoch": 1}']))
    yield ur.SPEED_SCALING, Float64(data=pick([-1.0, 1e9, math.nan]))
    size = {"width": pick([0, 3, 960]), "height": pick([0, 2, 540])}
    form = {"encoding": pick(["", "bgr8", "yuyv", "32FC1"]), "step": pick([0, 9, 2880])}
    yield m.IMAGE, Image(header=header, data=bytes(pick([0, 18, 100])), **size, **form)
    lens = {"k": [pick(NUMBERS) for _ in range(9)], "d": numbers()}
    yield m.CAMERA_INFO, CameraInfo(distortion_model=pick(["", "odd"]), **size, **lens)
    click = m.CLICKED_POINT.type(header=m.make_header(0, pick(["plate", "map", "other/plate"])))
    click.point.x = pick(NUMBERS)
    yield m.CLICKED_POINT, click


def test_every_node_survives_and_names_what_it_ignored(tmp_path, capfd):
    with watched_twin(tmp_path, scale="1") as twin:
        twin.watch(MARKERS)
        twin.after(MARKERS)
        epoch, pick = enable(twin), random.Random(0).choice
        topics = dict(malformed(pick, m.make_header(0, "")))
        outputs = {t: twin.node.create_publisher(t.type, t.name, t.qos) for t in topics}
        twin.until(lambda: outputs[m.CLICKED_POINT].get_subscription_count())
        for _ in range(150):
            stamp_ns = pick([0, time.time_ns(), time.time_ns(), 2**60])
            for topic, message in malformed(pick, m.make_header(stamp_ns, pick([epoch, ""]))):
                outputs[topic].publish(message)
            twin.spin(0.02)
        for node in ("arm", "estimator", "reference", "pid", "residual", "camera"):
            twin.until_says(f"{node}_node", "; ignored a ")
        for output in outputs.values():
            twin.node.destroy_publisher(output)
        assert [name for name, each in twin.processes.items() if each.poll() is not None] == []
        twin.spin(0.5)
        twin.after(m.TILT_COMMAND)
    assert "Traceback" not in capfd.readouterr().err
    succeed("score", *tmp_path.glob("rig-*"))
