"""The rig's node graph."""

import re
from collections.abc import Mapping

from ballplate_control.controllers.registry import CHOICES, PIDS, node_of
from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import Graph, NodeSpec, check_controller_name, truth

IMAGE, CAMERA_INFO, COMPRESSED = "camera/image_raw", "camera/camera_info", "/compressed"
CAMERA_ARGUMENTS = {
    "image_topic": (IMAGE, "The camera's raw images. Compressed ones are read from below it."),
    "camera_info_topic": (
        "",
        "The camera's calibration.  [default: camera_info, beside the images]",
    ),
}
#: Each launch argument's default and description.
ARGUMENTS = {
    "config": ("", "The rig file."),
    "namespace": ("/", "The namespace of these nodes, of the UR driver and of camera/."),
    "controller": (
        "residual",
        f"One of {', '.join(CHOICES)}, or a name in the rig file. With node, you start your own.",
    ),
    "policy": ("", "The residual's policy file; the shipped one if empty."),
    "scale": ("0", "The residual's scale at the start, from 0 to 1."),
    "sensing": ("camera", "camera, compressed, or position for your own tracker."),
    "bags": ("results", "The folder in which each run's bag is made."),
    "rviz": ("false", "true shows the plate in RViz, where a click sets the target."),
    "console": ("false", "true serves the console, and prints its address."),
    "console_host": ("127.0.0.1", "Where the console listens; 0.0.0.0 is every network."),
    "console_port": ("0", "The console's port; 0 takes a free one."),
    **CAMERA_ARGUMENTS,
}
#: The launch ends with these. Any other node may be started again by hand.
VITAL = ("arm_node", "recorder_node")


def rig_graph(arguments: Mapping[str, str]) -> Graph:
    """The nodes for these launch arguments."""
    controller, nodes = arguments["controller"], []
    check_controller_name(controller, arguments["config"])

    def add(name: str, package: str = "ballplate_control", **parameters: str | float) -> None:
        nodes.append(NodeSpec(package, name, name, {"config": arguments["config"], **parameters}))

    camera = camera_remappings(arguments["image_topic"], arguments["camera_info_topic"])
    if truth("console", arguments["console"]):
        if not (port := arguments["console_port"]).isdecimal():
            raise UserError(f"console_port should be a whole number, got {port!r}")
        add(
            "console_node",
            "ballplate_eval",
            sensing=arguments["sensing"],
            bags=arguments["bags"],
            host=arguments["console_host"],
            port=int(port),
        )
        nodes[-1].remappings.update(camera)
    add("arm_node")
    add("estimator_node", sensing=arguments["sensing"])
    nodes[-1].remappings.update(camera)
    add("reference_node")
    gains = controller if controller in PIDS else "pid"
    add("pid_node", gains=gains)
    if node_of(controller):
        scale = _number("scale", arguments["scale"])
        add(
            "residual_node",
            controller=controller,
            gains=gains,
            policy=arguments["policy"],
            scale=scale,
        )
    add("marker_node")
    add("recorder_node", "ballplate_eval", bags=arguments["bags"])
    return Graph(
        "/" + arguments["namespace"].strip("/"),
        nodes,
        isolated=False,
        rviz=truth("rviz", arguments["rviz"]),
    )


def camera_remappings(image: str, camera_info: str) -> dict[str, str]:
    """From the nodes' own names for the camera's topics to the driver's."""
    image = image.removesuffix(COMPRESSED)
    camera_info = camera_info or re.sub(r"[^/]*$", "camera_info", image, count=1)
    for topic in (image, camera_info):
        if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", topic, re.ASCII):
            raise UserError(f"{topic!r} is not a topic's name; `ros2 topic list` shows them")
    wanted = {IMAGE: image, IMAGE + COMPRESSED: image + COMPRESSED, CAMERA_INFO: camera_info}
    return {own: given for own, given in wanted.items() if own != given}


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError(f"{name} should be a number, got {text!r}") from None
