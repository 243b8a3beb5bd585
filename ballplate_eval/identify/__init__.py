"""Fitting a rig's physics to a recorded run."""
