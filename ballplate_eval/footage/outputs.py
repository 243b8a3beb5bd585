"""Checking output files before any work is done."""

from pathlib import Path

from ballplate_control.errors import UserError


def require_new(path: Path, option: str) -> None:
    """Refuse a file that exists, or that has no folder to go in."""
    if path.exists() or path.is_symlink():
        raise UserError(f"{path} already exists; remove it, or choose another {option}")
    if not path.parent.is_dir():
        raise UserError(f"{path.parent} is not a folder; create it, or choose another {option}")
