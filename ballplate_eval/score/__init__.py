"""Scoring a bag."""
