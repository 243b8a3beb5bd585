"""``mpc_node``: the model-predictive controller."""

from ballplate_control.nodes.common.running import run_node
from ballplate_control.nodes.controller_node import ControllerNode


def main() -> None:
    """Run the node."""
    run_node(lambda: ControllerNode("mpc_node"))
