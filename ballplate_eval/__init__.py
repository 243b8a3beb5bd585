"""Benchmarks, training, reports and the command line."""
