"""From a tilt command to joint angles that are safe to send."""
