"""The benchmark's comparison, on a rig."""
