"""Writing results so that nothing is overwritten, and nothing is left half-written."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from ballplate_control.errors import UserError
from ballplate_control.signals import termination_signals

LOCK = ".lock"
#: A lock can be nested only through one object.
_lock_at = cache(FileLock)


@contextmanager
def locked(
    folder: Path, busy: str = "is in use by another ballplate command; wait for that"
) -> Iterator[None]:
    """Be the only writer of a folder, which is made if need be. A thread may nest this."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (lock := _lock_at(folder.resolve() / LOCK)).acquire(timeout=0)
    except Timeout:
        raise UserError(f"{folder} {busy}") from None
    except FileExistsError:
        raise UserError(f"{folder} already exists and is not a folder") from None
    except OSError as error:
        raise UserError(f"cannot write in {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def require_empty(folder: Path, advice: str = "choose another --out") -> None:
    """Refuse anything but a new or empty folder."""
    if folder.exists() and (not folder.is_dir() or _content(folder)):
        raise UserError(f"{folder} already exists and is not an empty folder; {advice}")


@contextmanager
def beginning(folder: Path, advice: str = "choose another --out") -> Iterator[None]:
    """Write the first files of an empty folder. If that fails, it is empty again."""
    require_empty(folder, advice)
    with locked(folder), uninterrupted():
        require_empty(folder, advice)
        try:
            yield
        except BaseException:
            for path in _content(folder):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            raise


def _content(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != LOCK]


def require_new(path: Path, option: str = "--out") -> None:
    """Refuse a path that exists, or that has no folder to go in, before any work is done."""
    if path.exists() or path.is_symlink():
        raise UserError(f"{path} already exists; remove it, or choose another {option}")
    if not path.parent.is_dir():
        raise UserError(f"{path.parent} is not a folder; create it, or choose another {option}")


def dated_name() -> str:
    """A name for a new run: the local date and time, to the millisecond."""
    return f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"[:-3]


def replace_file(path: Path, content: bytes) -> None:
    """Write a file in one step: whatever happens, it has the old content or the new."""
    partial = path.with_name(path.name + ".partial")
    with uninterrupted(), naming(path):
        try:
            partial.write_bytes(content)
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def append_whole(path: Path, content: bytes) -> None:
    """Add all of this to a file, or none of it."""
    size = path.stat().st_size if path.exists() else 0
    with uninterrupted(), naming(path):
        try:
            with path.open("ab") as file:
                file.write(content)
        except OSError:
            with suppress(FileNotFoundError):
                os.truncate(path, size) if size else path.unlink()
            raise


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write does not say which file it was."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def in_main_thread() -> bool:
    """Only that one gets signals, or may handle them."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C, SIGTERM and SIGHUP back until the block is done."""
    caught: list[int] = []
    signals = (signal.SIGINT, *termination_signals()) if in_main_thread() else ()
    previous = [signal.signal(each, lambda number, _: caught.append(number)) for each in signals]
    try:
        yield
    finally:
        for each, handler in zip(signals, previous, strict=True):
            signal.signal(each, handler)
    if caught:
        signal.raise_signal(caught[0])
