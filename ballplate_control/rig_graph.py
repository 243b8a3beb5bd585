"""The rig's node graph. Only the standard library is imported here, as in ``graph``."""

from collections.abc import Mapping

from ballplate_control.errors import UserError, unknown
from ballplate_control.graph import Graph, NodeSpec

#: Each launch argument's default and description.
ARGUMENTS = {
    "config": ("", "The rig file."),
    "namespace": ("/", "The namespace of these nodes, of the UR driver and of camera/."),
    "controller": (
        "residual",
        "residual, pid, pid_robust, mpc, module:Class, or node for your own.",
    ),
    "policy": ("", "The residual's policy file; the shipped one if empty."),
    "scale": ("0", "The residual's scale at the start, from 0 to 1."),
    "sensing": ("camera", "camera, compressed, or position for your own tracker."),
    "bags": ("results", "The folder in which each run's bag is made."),
}
#: The launch ends with these. Any other node may be started again by hand.
VITAL = ("arm_node", "recorder_node")
_CONTROLLERS = ("residual", "pid", "pid_robust", "mpc", "node")


def rig_graph(arguments: Mapping[str, str]) -> Graph:
    """The nodes for these launch arguments."""
    controller, nodes = arguments["controller"], []
    if controller not in _CONTROLLERS and ":" not in controller:
        raise unknown("controller", controller, [*_CONTROLLERS, "module:Class"])

    def add(name: str, package: str = "ballplate_control", **parameters: str | float) -> None:
        nodes.append(NodeSpec(package, name, name, {"config": arguments["config"], **parameters}))

    add("arm_node")
    add("estimator_node", sensing=arguments["sensing"])
    add("reference_node")
    add("pid_node", controller=controller if controller in ("pid", "pid_robust") else "residual")
    if controller == "residual":
        add("residual_node", policy=arguments["policy"], scale=_number("scale", arguments["scale"]))
    elif controller == "mpc" or ":" in controller:
        add("mpc_node" if controller == "mpc" else "controller_node", controller=controller)
    add("marker_node")
    add("recorder_node", "ballplate_eval", bags=arguments["bags"])
    return Graph("/" + arguments["namespace"].strip("/"), nodes, isolated=False)


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError(f"{name} should be a number, got {text!r}") from None
