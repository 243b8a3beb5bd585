"""Writing, recovering, reading and scoring bags."""
