"""Tells two controllers at once from one that has replaced another.

DDS lists a killed publisher for 20 s more, so its count alone cannot tell them apart.
"""

import math

#: A longer pause (s) ends a stream of commands. No process is replaced as quickly.
PAUSE_S = 0.25
#: How long a sign of a second publisher holds.
CONFLICT_S = 1.0


class CommandPublishers:
    """Times are seconds on a steady clock."""

    def __init__(self) -> None:
        self._listed = 0
        self._began = self._heard = self._conflict = -math.inf
        self._last: tuple[int, int | None] = (0, None)

    def note_count(self, now: float, listed: int) -> None:
        """Take DDS's count. One that joins while another is streaming is a second."""
        streaming = now - self._heard < PAUSE_S < now - self._began
        if listed > self._listed and streaming:
            self._conflict = now
        self._listed = listed

    def note_command(self, now: float, stamp_ns: int, number: int | None) -> None:
        """Take a command's stamp and, if DDS gives it, its place among its publisher's messages."""
        (last_stamp_ns, last_number), self._last = self._last, (stamp_ns, number)
        if now - self._heard > PAUSE_S:
            self._began = now
        elif stamp_ns <= last_stamp_ns or (number and last_number and number <= last_number):
            self._conflict = now
        self._heard = now

    def problem(self, now: float) -> str:
        """Why the commands cannot be followed, and the fix; empty if they can."""
        if self._listed > 1 and now - self._conflict < CONFLICT_S:
            return f"tilt/command has {self._listed} publishers; stop all but one"
        return ""
