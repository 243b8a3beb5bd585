"""Bags as the rig records them, of simulated runs."""

import numpy as np

from ballplate_control.controllers.factory import make_controller
from ballplate_control.episode import Change
from ballplate_control.references.shapes import SHAPES, References
from ballplate_eval.bags.journal import JournaledBag
from ballplate_eval.bags.storage import typestore
from ballplate_eval.benchmark.loop import Loop
from ballplate_eval.config import Config
from ballplate_sim.domains import Domain, draw
from ballplate_sim.plant import Plant

JOINTS, TRAJECTORY = "sensor_msgs/msg/JointState", "trajectory_msgs/msg/JointTrajectory"
BALL, TILT = ["x", "y"], ["tilt_x", "tilt_y"]
TYPES = {
    "ball/state": JOINTS,
    "plate/state": JOINTS,
    "tilt/command": JOINTS,
    "reference": TRAJECTORY,
    "running": "std_msgs/msg/String",
}


def record(path, shape="figure8", seconds=40, *arguments, **keys):
    """A rig's bag of a run in the benchmark's simulator, which is left open."""
    return write_ticks(path, simulated_ticks(shape, seconds, *arguments, **keys))


def simulated_ticks(shape, seconds, seed=5, controller="residual", **keys):
    rig, ticks, references = Config(), [], References(SHAPES[shape], [0])
    references.parameters[0] = (0.0, 0.0) if shape == "hold" else (0.1, 9)
    loop = Loop(rig, Plant(rig, [draw(Domain(**keys), seed)], 30 * seconds), references)
    controller = make_controller(controller, rig, 1)
    for index in range(30 * seconds):
        tick = loop.sense()
        loop.plant.step(command := controller.step(tick))
        ticks.append((index / 30, tick, command))
    return ticks


def write_ticks(path, ticks, changes=()):
    """An open bag of (time, tick, command), and of what is announced: (time, labels)."""
    kinds, none, bag = typestore().types, np.zeros(0), JournaledBag(path, TYPES, {"config": "{}"})

    def write(topic, stamp, message):
        bag.write(topic, stamp, bytes(typestore().serialize_cdr(message, TYPES[topic])))

    for time_s, labels in changes:
        change = Change(epoch="run_1", stamp_ns=round(1e9 * time_s), labels=labels)
        write("running", change.stamp_ns, kinds[TYPES["running"]](change.model_dump_json()))
    for time_s, tick, command in ticks:
        stamp, ahead = round(1e9 * time_s), kinds["builtin_interfaces/msg/Duration"](0, 0)
        time = kinds["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
        header = kinds["std_msgs/msg/Header"](time, "run_1")
        target = tick.reference.position[0, 0].copy()
        point = kinds[TRAJECTORY + "Point"](target, none, none, none, ahead)
        for topic, message in {
            "ball/state": kinds[JOINTS](header, BALL, tick.position[0], none, tick.measured[0]),
            "plate/state": kinds[JOINTS](header, TILT, tick.tilt[0], none, none),
            "tilt/command": kinds[JOINTS](header, TILT, command[0], none, none),
            "reference": kinds[TRAJECTORY](header, BALL, [point]),
        }.items():
            write(topic, stamp, message)
    return bag
