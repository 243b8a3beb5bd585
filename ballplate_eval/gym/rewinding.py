"""Taking back the last observation, so that some lanes can restart within a tick."""

from copy import deepcopy
from typing import Any

from ballplate_control.arrays import Array, Lanes
from ballplate_control.tick import Preview
from ballplate_eval.training.task import AgentSide


class Rewindable(AgentSide):
    """Filters step all their lanes at once. So it keeps a copy, and the calls since that."""

    def __init__(self, side: AgentSide, copy_every: int) -> None:
        """A copy costs about as much as a tick. Rewinding costs the ticks since the last."""
        self._live, self._copy, self._most = side, deepcopy(side), 3 * copy_every - 1
        self._calls: list[tuple[str, tuple[Any, ...]]] = []

    def reset(self, lanes: Lanes) -> None:
        """As the side's."""
        self._call("reset", lanes)

    def observe(self, measured: Array, tilt: Array, reference: Preview) -> Array:
        """As the side's."""
        if len(self._calls) >= self._most:
            self._copy, self._calls = deepcopy(self._live), []
        return self._call("observe", measured, tilt, reference)

    def act(self, action: Array) -> Array:
        """As the side's."""
        return self._call("act", action)

    def rewind(self) -> None:
        """Undo the last call, which is :meth:`observe`."""
        for name, arguments in self._calls[:-1]:
            getattr(self._copy, name)(*arguments)
        self._live, self._calls = deepcopy(self._copy), []

    def _call(self, name: str, *arguments: Any) -> Any:
        self._calls.append((name, arguments))
        return getattr(self._live, name)(*arguments)
