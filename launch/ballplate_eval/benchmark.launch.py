"""The benchmark over the node graph. Its arguments are the flags of ``ballplate benchmark``."""

from ballplate_control.nodes.common.launching import declare, node_actions
from ballplate_eval.benchmark.benchmark_graph import benchmark_graph
from ballplate_eval.benchmark.request import ARGUMENTS, Request
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return declare(
        ARGUMENTS,
        lambda values: node_actions(benchmark_graph(Request.of(**values)), leader="eval_node"),
    )
