"""The operator's page, without ROS. ``nodes/console_node.py`` joins it to a rig."""
