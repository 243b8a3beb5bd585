"""Pictures of the simulation: the overhead camera, and replays."""
