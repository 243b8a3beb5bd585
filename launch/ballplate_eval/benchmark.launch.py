"""The benchmark over the node graph. Its arguments are the flags of ``ballplate benchmark``."""

from ballplate_control.nodes.launching import describe
from ballplate_eval.request import ARGUMENTS, Request
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe(ARGUMENTS, lambda values: Request.of(**values).graph(), vital=lambda _: True)
