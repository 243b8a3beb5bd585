"""``ballplate twin``."""

import os
import sys
from dataclasses import replace
from importlib import import_module

import click

from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import truth
from ballplate_control.requirements import require_ros
from ballplate_eval.cli import options
from ballplate_sim.twin.twin_graph import ARGUMENTS, VITAL, twin_graph

#: The launch's arguments. This is for trying things out, so more is switched on.
_FLAGS = {name: each for name, each in ARGUMENTS.items() if name != "rviz"} | {
    "console": ("true", ARGUMENTS["console"][1]),
    "scale": ("1", ARGUMENTS["scale"][1]),
    "sensing": ("", "camera or position.  [default: camera, if there is OpenGL]"),
}


@click.command("twin")
@options.from_table(_FLAGS, *_FLAGS)
@click.option("--no-browser", is_flag=True, help="Only print the console's address.")
def command(no_browser: bool, **arguments: str) -> None:
    """Run the simulated arm, the rig's nodes and the console, until Ctrl-C."""
    from ballplate_eval.runtime.supervisor import run_until_stopped

    require_ros()
    if has_console := truth("console", arguments["console"]):
        import_module("aiohttp")  # says which extra it needs, before any node starts
    graph = twin_graph(arguments | {"rviz": "false", "sensing": arguments["sensing"] or _sensing()})
    has_screen = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    for node in graph.nodes:
        if node.name == "console_node":
            node.parameters["browse"] = has_screen and not no_browser
    # The page says all that their logs would, and its address must not scroll away.
    run_until_stopped(replace(graph, logs=not has_console), VITAL)


def _sensing() -> str:
    from ballplate_sim.rendering.gl import headless_context

    try:
        headless_context(64, 64).free()
    except UserError as error:
        print(f"The twin runs on positions, with no camera: {error}.", file=sys.stderr)
        return "position"
    return "camera"
