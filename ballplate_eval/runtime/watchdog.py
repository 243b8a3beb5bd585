"""Noticing that another process has gone silent."""

from collections.abc import Iterable

#: A node that has been silent for this long has stalled. It gets longer to start.
STALL_S, START_S = 6.0, 30.0
#: A longer step of the clock means that this process itself was held up.
_LONGEST_STEP_S = 0.2


class Watchdog:
    """Its clock stands still while this process does, so a suspended run blames nobody."""

    def __init__(self, peers: Iterable[str]) -> None:
        self.now_s = 0.0
        self._due = dict.fromkeys(peers, START_S)
        self._unheard = set(self._due)

    @property
    def all_started(self) -> bool:
        """Whether each peer has been heard."""
        return not self._unheard

    def advance(self, seconds: float) -> None:
        """Move the clock on."""
        self.now_s += min(seconds, _LONGEST_STEP_S)

    def hear(self, name: str) -> None:
        """Note a sign of life."""
        if name in self._due:
            self._unheard.discard(name)
            self._due[name] = self.now_s + STALL_S

    def stalled(self) -> list[str]:
        """The peers that are overdue."""
        return [name for name, due in self._due.items() if self.now_s > due]
