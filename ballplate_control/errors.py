"""The exceptions that reach users as a plain message."""

import errno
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


def explained(error: BaseException) -> str:
    """The message for a user."""
    if isinstance(error, MemoryError):
        return "out of memory; run fewer lanes at once, or use smaller pictures"
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    place = f"{error.filename}: " if error.filename else ""
    return place + error.strerror + ". What had been finished is kept; make room, and go on" * full
