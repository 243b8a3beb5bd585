"""The benchmark over the node graph. Its arguments are the flags of ``ballplate benchmark``."""

from ballplate_control.nodes.launching import declare, node_actions
from ballplate_eval.request import ARGUMENTS, Request
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return declare(
        ARGUMENTS, lambda values: node_actions(Request.of(**values).graph(), leader="eval_node")
    )
