"""The rig's twin: the simulation behind the UR driver's interface."""
