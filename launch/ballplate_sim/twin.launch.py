"""The rig's nodes against a simulated UR driver and camera, in real time."""

from ballplate_control.nodes.common.launching import declare, node_actions
from ballplate_sim.twin.twin_graph import ARGUMENTS, VITAL, twin_graph
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return declare(ARGUMENTS, lambda values: node_actions(twin_graph(values), VITAL))
