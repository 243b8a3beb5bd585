"""Turning a graph into actions for ``ros2 launch``."""

from collections.abc import Callable, Container, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ballplate_control.errors import UserError, unknown
from ballplate_control.graphs.graph import Graph, plate_frame
from ballplate_control.requirements import require_ros
from launch import Action, LaunchContext, LaunchDescription

RVIZ_CONFIG = Path(__file__).parents[2] / "plate.rviz"


def declare(
    arguments: Mapping[str, tuple[str, str]], build: Callable[[dict[str, str]], Sequence[Action]]
) -> LaunchDescription:
    """A launch of what ``build`` makes of the arguments, each given by default and description."""

    def actions(context: LaunchContext) -> list[Action]:
        return list(build({name: context.launch_configurations[name] for name in arguments}))

    def check(context: LaunchContext) -> None:
        require_ros()
        # ros2 launch would ignore a misspelt argument, and run with the default. One unlike
        # any of these may belong to a launch file that includes this one.
        typed = [argument.partition(":=")[0] for argument in context.argv]
        for name in typed:
            if name not in arguments and get_close_matches(name, arguments, cutoff=0.7):
                raise unknown("launch argument", name, arguments)

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    functions = [OpaqueFunction(function=check), OpaqueFunction(function=actions)]
    return LaunchDescription([*declarations, *functions])


def node_actions(graph: Graph, vital: Container[str] | None = None, leader: str = "") -> list[Node]:
    """The graph's nodes. The launch ends with any that is ``vital``; by default all are."""
    return _rviz_actions(graph) + [
        Node(
            package=spec.package,
            executable=spec.executable,
            name=spec.name,
            namespace=graph.namespace,
            parameters=[
                {k: ParameterValue(v, value_type=type(v)) for k, v in spec.parameters.items()}
            ],
            remappings=list(spec.remappings.items()),
            additional_env=graph.environment() | {"PYTHONUNBUFFERED": "1"},
            output="screen",
            output_format="{line}",
            on_exit=end_launch(spec.name, spec.name == leader)
            if vital is None or spec.name in vital
            else None,
            sigterm_timeout="3",
            sigkill_timeout="1",
        )
        for spec in graph.nodes
    ]


def _rviz_actions(graph: Graph) -> list[Node]:
    """RViz, and the transform without which it knows no fixed frame. Both keep to the namespace."""
    frame = plate_frame(graph.namespace)
    programs = {
        ("tf2_ros", "static_transform_publisher"): [
            "--frame-id",
            frame,
            "--child-frame-id",
            f"{frame}_centre",
        ],
        ("rviz2", "rviz2"): ["-d", str(RVIZ_CONFIG), "-f", frame],
    }
    return [
        Node(
            package=package,
            executable=executable,
            namespace=graph.namespace,
            arguments=arguments,
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            additional_env=graph.environment(),
        )
        for (package, executable), arguments in programs.items()
        if graph.rviz
    ]


def end_launch(name: str, leader: bool = False) -> Callable[[Any, LaunchContext], list[Action]]:
    """An exit handler that ends the launch, with a failure if the process had one.

    Once the launch is ending, only its ``leader`` can still fail it, by not having finished.
    """

    def ended(event: Any, context: LaunchContext) -> list[Action]:
        # An exception is the only way to give ros2 launch a status other than zero.
        if event.returncode != 0 and (leader or not context.is_shutdown):
            raise UserError(f"{name} ended with status {event.returncode}")
        return [] if context.is_shutdown else [Shutdown()]

    return ended
