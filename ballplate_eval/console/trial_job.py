"""``ballplate trial``, as the console starts it."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import PARENT_VARIABLE
from ballplate_eval.runtime.files import dated_name


class TrialJob:
    """One at a time. It ends with the console."""

    def __init__(self, results: Path, namespace: str) -> None:
        self._results, self._namespace = results, namespace
        self._process: asyncio.subprocess.Process | None = None
        self._task: asyncio.Task[None] | None = None
        self._lines: deque[str] = deque(maxlen=4)
        #: Each finished trial's page, by its folder's name.
        self.reports: dict[str, Path] = {}

    @property
    def is_running(self) -> bool:
        """Whether one runs."""
        return bool(self._task and not self._task.done())

    def start(self, flags: Sequence[str]) -> None:
        """Begin one with these flags of the command."""
        if self.is_running:
            raise UserError("a trial is running")
        self._lines.clear()
        self._task = asyncio.create_task(self._run(flags, self._results / f"trial-{dated_name()}"))

    async def cancel(self) -> None:
        """End it as Ctrl-C would, and wait until it has given the rig back."""
        if self._process and self._process.returncode is None:
            self._process.terminate()
        if self._task:
            await self._task

    def status(self) -> dict[str, Any]:
        """For the page."""
        return {
            "running": self.is_running,
            "lines": list(self._lines),
            "reports": list(self.reports),
        }

    async def _run(self, flags: Sequence[str], folder: Path) -> None:
        self._process = process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-u", "-m", "ballplate_eval.cli", "trial", *flags),
            *(f"--namespace={self._namespace}", f"--out={folder}"),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env=os.environ | {PARENT_VARIABLE: str(os.getpid())},
            start_new_session=True,
        )
        assert process.stdout
        async for line in process.stdout:
            text = line.decode(errors="replace").strip()
            if text and "  " not in text and not text.startswith(("─", "Report: ")):  # no table
                self._lines.append(text)
        if await process.wait() == 0:
            self.reports[folder.name] = folder / "report.html"
            self._lines = deque([self._lines[-1]], self._lines.maxlen)
