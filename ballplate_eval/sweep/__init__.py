"""Failure maps: a benchmark over a grid of domain values."""
