"""The rig's nodes. The UR driver and the camera's driver are started separately."""

from ballplate_control.graphs.rig_graph import ARGUMENTS, VITAL, rig_graph
from ballplate_control.nodes.common.launching import declare, node_actions
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return declare(ARGUMENTS, lambda values: node_actions(rig_graph(values), VITAL))
