"""Turning a graph into actions for ``ros2 launch``."""

from collections.abc import Callable, Mapping
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ballplate_control.errors import UserError, unknown
from ballplate_control.graph import Graph, NodeSpec
from launch import LaunchContext, LaunchDescription

#: A launch argument's default and description.
Arguments = Mapping[str, tuple[str, str]]


def describe(
    arguments: Arguments, build: Callable[[dict[str, str]], Graph], vital: Callable[[str], bool]
) -> LaunchDescription:
    """A launch of the graph that ``build`` makes from the arguments' values.

    It ends when a node for whose name ``vital`` holds does, and fails if that node failed.
    """

    def actions(context: LaunchContext) -> list[Node]:
        values = dict(context.launch_configurations)
        # ros2 launch would ignore a misspelt argument, and run with the default.
        for name in (argument.partition(":=")[0] for argument in context.argv):
            if name not in arguments:
                raise unknown("launch argument", name, arguments)
        graph = build({name: values[name] for name in arguments})
        return [_node(graph, spec, vital(spec.name)) for spec in graph.nodes]

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=actions)])


def _node(graph: Graph, spec: NodeSpec, vital: bool) -> Node:
    def ended(event: Any, context: LaunchContext) -> list[Shutdown] | None:
        if vital and event.returncode != 0 and not context.is_shutdown:
            raise UserError(f"{spec.name} ended with status {event.returncode}")
        return [Shutdown()] if vital and not context.is_shutdown else None

    values = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in spec.parameters.items()
    }
    return Node(
        package=spec.package,
        executable=spec.executable,
        name=spec.name,
        namespace=graph.namespace,
        parameters=[values],
        additional_env=graph.environment() | {"PYTHONUNBUFFERED": "1"},
        output="screen",
        output_format="{line}",
        on_exit=ended,
        sigterm_timeout="3",
        sigkill_timeout="1",
    )
