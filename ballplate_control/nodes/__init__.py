"""ROS 2 nodes. Each one only moves messages to and from a plain class."""
