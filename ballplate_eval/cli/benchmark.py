"""``ballplate benchmark``."""

from typing import Any

import click

from ballplate_eval.benchmark.request import ARGUMENTS
from ballplate_eval.cli import options


@click.command("benchmark")
@options.from_request(*ARGUMENTS)
@click.option("--graph", is_flag=True, help="Run over separate ROS 2 nodes, and record bags.")
def command(**arguments: Any) -> None:
    """Compare controllers over seeded episodes in each domain."""
    from ballplate_eval.api.jobs import run_benchmark
    from ballplate_eval.api.runs import shown

    shown(lambda: run_benchmark(**arguments))
