"""Epochs: their names, and what is announced of them on a rig and in a benchmark."""

from pydantic import BaseModel

#: The epoch while the arm is not enabled, and how each enabled one begins.
IDLE_EPOCH, RUN_PREFIX = "idle", "run_"

#: What runs: any of ``controller``, ``policy``, ``scale``, ``path`` and ``gains``; empty if none.
Labels = dict[str, str | float]


class Change(BaseModel):
    """A message of ``running``: these labels hold from this tick on, to the epoch's end."""

    epoch: str
    stamp_ns: int
    labels: Labels


class Episode(BaseModel):
    """It names the domain, but holds none of its values."""

    #: The ``frame_id`` of this batch's messages.
    epoch: str
    cell: str
    controller: str
    reference: str
    seeds: list[int]
    ticks: int
    #: The stamp of the first tick, and the time from one to the next.
    start_ns: int
    tick_ns: int

    def lanes(self) -> range:
        """The seeds, which are consecutive."""
        return range(self.seeds[0], self.seeds[-1] + 1)

    def tick_at(self, stamp_ns: int) -> int:
        """The tick that has this stamp."""
        return (stamp_ns - self.start_ns) // self.tick_ns
