"""The exceptions that reach users as a plain message."""

from collections.abc import Iterable

#: The exit status of a job that was stopped before it finished.
INTERRUPTED = 130


class UserError(Exception):
    """A problem that the user can fix. Commands and nodes print it without a traceback."""


class Malformed(UserError):
    """A message that cannot be used. A node ignores it, and names it in its diagnostics."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> UserError:
    """An error for a name that is not one of the valid choices."""
    return UserError(f"unknown {kind} {name!r}; valid: {', '.join(valid)}")
