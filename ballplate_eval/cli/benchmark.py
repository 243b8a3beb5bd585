"""``ballplate benchmark``."""

import sys

import click

from ballplate_control.errors import UserError
from ballplate_control.requirements import require_ros
from ballplate_eval.benchmark.benchmark_graph import benchmark_graph
from ballplate_eval.benchmark.request import ARGUMENTS, Request
from ballplate_eval.cli import options


@click.command("benchmark")
@options.from_request(*ARGUMENTS)
@click.option("--graph", is_flag=True, help="Run over separate ROS 2 nodes, and record bags.")
def command(graph: bool, **arguments: str) -> None:
    """Compare controllers over seeded episodes in each domain."""
    from ballplate_eval.benchmark.plan import make_plan

    request = Request.of(**arguments)
    plan, policies = make_plan(request)
    if graph:
        from ballplate_eval.runtime.supervisor import run_graph

        require_ros()
        sys.exit(run_graph(benchmark_graph(request), leader="eval_node"))
    if request.node:
        raise UserError("--node needs --graph")

    from ballplate_eval.benchmark.run import benchmark
    from ballplate_eval.report.page import conclude

    conclude(benchmark(request.out, plan, policies))
