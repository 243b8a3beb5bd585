"""A controller node of your own, for one ball. It uses nothing of ballplate but its topics.

ballplate benchmark --graph --controllers pid,node --node "python examples/my_node.py"
"""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory


class MyNode(Node):
    def __init__(self):
        super().__init__("my_node")
        self.ball = self.reference = None
        self.command = self.create_publisher(JointState, "tilt/command", 10)
        self.create_subscription(JointState, "ball/state", self.on_ball, 10)
        self.create_subscription(JointTrajectory, "reference", self.on_reference, 10)

    def on_ball(self, message):
        self.ball = message
        self.answer()

    def on_reference(self, message):
        self.reference = message
        self.answer()

    def answer(self):
        """Answer each tick once, with its own header."""
        ball, reference = self.ball, self.reference
        if ball and reference and ball.header.stamp == reference.header.stamp:
            now = reference.points[0]
            tilt = [
                0.5 * (now.positions[i] - ball.position[i])
                + 0.45 * (now.velocities[i] - ball.velocity[i])
                + 0.17 * now.accelerations[i]
                for i in (0, 1)
            ]
            names = ["tilt_x", "tilt_y"]
            self.command.publish(JointState(header=ball.header, name=names, position=tilt))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(MyNode())
