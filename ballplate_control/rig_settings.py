"""Settings that only a real arm, or its twin, uses."""

from ballplate_control.settings import Settings


class DriverSettings(Settings):
    """The UR driver's topics and joint names."""


class SafetySettings(Settings):
    """Limits and timeouts of the arm's safety logic."""
