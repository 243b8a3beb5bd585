"""The twin's node graph: the rig's, plus a simulated driver and camera. Standard library only."""

from collections.abc import Mapping

from ballplate_control.errors import UserError
from ballplate_control.graphs import rig_graph
from ballplate_control.graphs.graph import Graph, NodeSpec, truth

# The twin's camera must not publish on a real one's topics.
ARGUMENTS = {
    name: each
    for name, each in rig_graph.ARGUMENTS.items()
    if name not in rig_graph.CAMERA_ARGUMENTS
} | {
    "namespace": ("/twin", "The namespace of all the nodes. It cannot be empty."),
    "domain": ("standard", "The simulated physics: a domain of the benchmark, or of the rig file."),
    "seed": ("0", "The seed of the domain's draws and of the noise."),
    "camera_hz": ("30", "The camera's frame rate."),
    "speed_slider": ("100", "The pendant's speed slider, in percent."),
    "interpolate_from_desired_state": (
        "false",
        "The trajectory controller's setting of that name.",
    ),
    "network": ("false", "true lets other computers see the nodes."),
}
VITAL = (*rig_graph.VITAL, "twin_node")
_TWIN = (
    "config",
    "sensing",
    "domain",
    "seed",
    "camera_hz",
    "speed_slider",
    "interpolate_from_desired_state",
)


def twin_graph(arguments: Mapping[str, str]) -> Graph:
    """The nodes for these launch arguments."""
    rig = rig_graph.rig_graph(
        {**arguments, "image_topic": rig_graph.IMAGE, "camera_info_topic": ""}
    )
    if rig.namespace == "/":
        raise UserError("the twin needs a namespace: without one its topics are a real driver's")
    if arguments["sensing"] == "compressed":
        raise UserError("the twin's sensing is camera or position")
    for each in rig.nodes:
        if each.name == "console_node":
            each.parameters["twin"] = True
    nodes = [
        NodeSpec("ballplate_sim", "twin_node", "twin_node", {key: arguments[key] for key in _TWIN})
    ]
    if arguments["sensing"] == "camera":
        nodes.append(
            NodeSpec("ballplate_sim", "camera_node", "camera_node", {"config": arguments["config"]})
        )
    return Graph(
        rig.namespace,
        rig.nodes + nodes,
        isolated=not truth("network", arguments["network"]),
        rviz=rig.rviz,
    )
