"""The rig's nodes. The UR driver and the camera's driver are started separately."""

from ballplate_control.nodes.launching import declare, node_actions
from ballplate_control.rig_graph import ARGUMENTS, VITAL, rig_graph
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return declare(ARGUMENTS, lambda values: node_actions(rig_graph(values), VITAL))
