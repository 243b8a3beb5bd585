"""From measurements to the state of the ball and of the rig."""
