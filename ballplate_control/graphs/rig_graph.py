"""The rig's node graph."""

from collections.abc import Mapping

from ballplate_control.controllers.registry import CHOICES, node_of
from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import Graph, NodeSpec

#: Each launch argument's default and description.
ARGUMENTS = {
    "config": ("", "The rig file."),
    "namespace": ("/", "The namespace of these nodes, of the UR driver and of camera/."),
    "controller": ("residual", f"One of {', '.join(CHOICES)}. With node, you start your own."),
    "policy": ("", "The residual's policy file; the shipped one if empty."),
    "scale": ("0", "The residual's scale at the start, from 0 to 1."),
    "sensing": ("camera", "camera, compressed, or position for your own tracker."),
    "bags": ("results", "The folder in which each run's bag is made."),
}
#: The launch ends with these. Any other node may be started again by hand.
VITAL = ("arm_node", "recorder_node")


def rig_graph(arguments: Mapping[str, str]) -> Graph:
    """The nodes for these launch arguments."""
    controller, nodes = arguments["controller"], []
    executable = node_of(controller)

    def add(name: str, package: str = "ballplate_control", **parameters: str | float) -> None:
        nodes.append(NodeSpec(package, name, name, {"config": arguments["config"], **parameters}))

    add("arm_node")
    add("estimator_node", sensing=arguments["sensing"])
    add("reference_node")
    add("pid_node", controller=controller if executable == "pid_node" else "residual")
    if executable == "residual_node":
        add(executable, policy=arguments["policy"], scale=_number("scale", arguments["scale"]))
    elif executable not in ("pid_node", ""):
        add(executable, controller=controller)
    add("marker_node")
    add("recorder_node", "ballplate_eval", bags=arguments["bags"])
    return Graph("/" + arguments["namespace"].strip("/"), nodes, isolated=False)


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError(f"{name} should be a number, got {text!r}") from None
