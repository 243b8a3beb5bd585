"""``ballplate check``."""

import json
from pathlib import Path

import click

from ballplate_control.requirements import require_ros
from ballplate_eval.cli import options


@click.command("check")
@options.config
@click.option(
    "--namespace", default="/", show_default=True, help="Where the driver and camera/ are."
)
@click.option("--seconds", type=click.FloatRange(0.5, 60), default=2.0, help="How long to listen.")
@click.option("--compressed", is_flag=True, help="Read camera/image_raw/compressed.")
def command(config: Path | None, namespace: str, seconds: float, compressed: bool) -> None:
    """Check that the arm and camera are ready. Nothing moves."""
    require_ros()

    from ballplate_control.nodes.common.running import run_node
    from ballplate_control.nodes.preflight_node import PreflightNode

    file = json.dumps(str(config or ""), ensure_ascii=False)
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}", "-p", f"config:={file}"]
    run_node(lambda: PreflightNode(seconds, compressed), arguments)
