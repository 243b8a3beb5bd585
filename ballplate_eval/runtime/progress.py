"""Showing how far a long job has come."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

LINE_EVERY_S = 5.0

#: Called with the work done so far, and a note.
Report = Callable[[float, str], None]


@contextmanager
def progress(total: float) -> Iterator[Report]:
    """A bar on a terminal; in a log or under ``ros2 launch``, a line every few seconds."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    note = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), note)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task, last_line = bar.add_task("", total=total), time.monotonic()

        def report(done: float, text: str) -> None:
            nonlocal last_line
            bar.update(task, completed=done, description=text)
            if not console.is_terminal and time.monotonic() - last_line > LINE_EVERY_S:
                last_line = time.monotonic()
                console.print(f"{done / total:4.0%} {text}", soft_wrap=True)

        yield report
