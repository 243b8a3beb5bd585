"""The Python interface. The commands are built on it."""
