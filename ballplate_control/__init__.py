"""Everything that runs on the rig: estimation, control, kinematics and safety."""
