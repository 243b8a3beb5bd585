"""The paths that the ball follows."""
