"""``ballplate benchmark``."""

import importlib
import sys

import click

from ballplate_control.errors import UserError
from ballplate_eval.cli import options
from ballplate_eval.request import ARGUMENTS, Request


@click.command("benchmark")
@options.from_request(*ARGUMENTS)
@click.option("--graph", is_flag=True, help="Run over separate ROS 2 nodes, and record bags.")
def command(graph: bool, **arguments: str) -> None:
    """Compare controllers over seeded episodes in each domain."""
    from ballplate_eval.plan import make_plan

    request = Request.of(**arguments)
    plan, policies = make_plan(request)
    if graph:
        from ballplate_eval.supervisor import run_graph

        importlib.import_module("rclpy")  # says how to install it, before any node starts
        sys.exit(run_graph(request.graph(), leader="eval_node"))
    if request.node:
        raise UserError("--node needs --graph")

    from ballplate_eval.benchmark import benchmark

    benchmark(request.out, plan, policies)
