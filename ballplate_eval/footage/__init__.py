"""Users' own pictures: reading them, tracking the ball in them, and preparing the rig for it."""
