"""Paths as users type them. Standard library only."""

import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """With ``~`` expanded. A shell leaves it alone after ``=``, in quotes and in a file."""
    return Path(os.path.expanduser(given))
