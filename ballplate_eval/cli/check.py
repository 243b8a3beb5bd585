"""``ballplate check``."""

import json
from pathlib import Path

import click

from ballplate_control.graphs.rig_graph import CAMERA_ARGUMENTS, IMAGE, camera_remappings
from ballplate_control.requirements import require_ros
from ballplate_eval.cli import options


@click.command("check")
@options.config
@options.namespace
@click.option("--seconds", type=click.FloatRange(0.5, 60), default=2.0, help="How long to listen.")
@click.option("--compressed", is_flag=True, help="Read the compressed images.")
@click.option(
    "--image-topic", default=IMAGE, show_default=True, help=CAMERA_ARGUMENTS["image_topic"][1]
)
@click.option("--camera-info-topic", default="", help=CAMERA_ARGUMENTS["camera_info_topic"][1])
def command(
    config: Path | None,
    namespace: str,
    seconds: float,
    compressed: bool,
    image_topic: str,
    camera_info_topic: str,
) -> None:
    """Check that the arm and camera are ready. Nothing moves."""
    require_ros()

    from ballplate_control.nodes.common.running import run_node
    from ballplate_control.nodes.preflight_node import PreflightNode

    file = json.dumps(str(config or ""), ensure_ascii=False)
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}", "-p", f"config:={file}"]
    for own, given in camera_remappings(image_topic, camera_info_topic).items():
        arguments += ["-r", f"{own}:={given}"]
    run_node(lambda: PreflightNode(seconds, compressed), arguments)
