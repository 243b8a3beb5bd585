"""Seeded episodes, their metrics, and the folder that holds them."""
