"""Bags as the rig records them, of simulated runs."""

import numpy as np

from ballplate_control.controllers.factory import make_controller
from ballplate_control.references.shapes import SHAPES, References
from ballplate_eval.bags.journal import JournaledBag
from ballplate_eval.bags.storage import typestore
from ballplate_eval.benchmark.loop import Loop
from ballplate_eval.config import Config
from ballplate_sim.domains import Domain, draw
from ballplate_sim.plant import Plant

JOINTS, TRAJECTORY = "sensor_msgs/msg/JointState", "trajectory_msgs/msg/JointTrajectory"
TYPES = {
    "ball/state": JOINTS,
    "plate/state": JOINTS,
    "tilt/command": JOINTS,
    "reference": TRAJECTORY,
}


def record(path, shape="figure8", seconds=40, **keys):
    """A rig's bag of a simulated run, which is left open."""
    rig, kinds, ticks, none = Config(), typestore().types, 30 * seconds, np.zeros(0)
    references = References([SHAPES[shape]], [0])
    references.parameters[0] = (0.0, 0.0) if shape == "hold" else (0.1, 9)
    loop = Loop(rig, Plant(rig, [draw(Domain(**keys), 5)], ticks), references)
    controller, bag = (
        make_controller("residual", rig, 1),
        JournaledBag(path, TYPES, {"config": "{}"}),
    )
    for index in range(ticks):
        tick, stamp = loop.sense(), index * 33_333_333
        loop.plant.step(command := controller.step(tick))
        time = kinds["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
        header, ahead = (
            kinds["std_msgs/msg/Header"](time, "run_1"),
            kinds["builtin_interfaces/msg/Duration"](0, 0),
        )
        point = kinds[TRAJECTORY + "Point"](
            tick.reference.position[0, 0].copy(), none, none, none, ahead
        )
        for topic, message in {
            "ball/state": kinds[JOINTS](header, [], tick.position[0], none, tick.measured[0]),
            "plate/state": kinds[JOINTS](header, [], tick.tilt[0], none, none),
            "tilt/command": kinds[JOINTS](header, [], command[0], none, none),
            "reference": kinds[TRAJECTORY](header, [], [point]),
        }.items():
            bag.write(topic, stamp, bytes(typestore().serialize_cdr(message, TYPES[topic])))
    return bag
