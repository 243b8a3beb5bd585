"""Files, progress and processes, for every command."""
