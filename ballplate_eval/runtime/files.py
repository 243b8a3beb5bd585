"""Writing results so that nothing is overwritten, and nothing is left half-written."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from ballplate_control.errors import UserError
from ballplate_control.signals import termination_signals


def claim_folder(folder: Path, first_file: str, advice: str = "choose another --out") -> None:
    """Take a new or empty folder, by creating ``first_file`` in it. Of two takers, one wins."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FileExistsError
        (folder / first_file).touch(exist_ok=False)
    except FileExistsError:
        raise UserError(f"{folder} already exists and is not an empty folder; {advice}") from None
    except OSError as error:
        raise UserError(f"cannot create {folder}: {error.strerror}") from None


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
    """Write a file in one step: a reader, or a crash, finds the old content or the new."""
    partial = path.with_name(path.name + ".partial")
    with uninterrupted():
        partial.write_bytes(content)
        os.replace(partial, path)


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
