"""Epochs: their names, and what is announced of them on a rig and in a benchmark."""

from functools import lru_cache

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
    """A batch. It names the domains, but holds none of their values."""

    #: The ``frame_id`` of this batch's messages.
    epoch: str
    #: The first lane's.
    cell: str
    controller: str
    reference: str
    #: Each lane's; and each lane's domain, if they differ.
    seeds: list[int]
    domains: list[str] = []
    ticks: int
    #: The stamp of the first tick, and the time from one to the next.
    start_ns: int
    tick_ns: int

    def names(self, axes: tuple[str, str]) -> list[str]:
        """The names in its messages: ``x`` for one lane, else ``[DOMAIN/]seed_17/x``."""
        return _names(tuple(self.domains), tuple(self.seeds), axes)

    def tick_at(self, stamp_ns: int) -> int:
        """The tick that has this stamp."""
        return (stamp_ns - self.start_ns) // self.tick_ns


@lru_cache(maxsize=8)
def _names(domains: tuple[str, ...], seeds: tuple[int, ...], axes: tuple[str, str]) -> list[str]:
    if len(seeds) == 1:
        return list(axes)
    starts = [f"{name}/" for name in domains] or [""] * len(seeds)
    lanes = zip(starts, seeds, strict=True)
    return [f"{start}seed_{seed}/{axis}" for start, seed in lanes for axis in axes]
