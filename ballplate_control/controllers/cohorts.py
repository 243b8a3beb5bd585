"""Restarting single lanes of a controller that can only be made afresh."""

from collections.abc import Callable

import numpy as np

from ballplate_control.arrays import ALL, Array, Lanes
from ballplate_control.base_rig import BaseRig
from ballplate_control.tick import Controller, Tick


class Cohorts:
    """Lanes that start together get a controller of their own.

    To that controller, a lane that has since restarted is one whose ball has dropped.
    """

    def __init__(
        self,
        make: Callable[[BaseRig, int], Controller],
        rig: BaseRig,
        lanes: int,
        first: Controller,
    ) -> None:
        self._make, self._rig, self._lanes = make, rig, np.arange(lanes)
        self._cohorts = {0: (first, self._lanes)}
        #: The key of each lane's cohort.
        self._owner = np.zeros(lanes, np.intp)

    def reset(self, lanes: Lanes = ALL) -> None:
        """Begin a new episode in these lanes."""
        if len(members := self._lanes[lanes]):
            self._owner[members] = key = self._owner.max() + 1
            self._cohorts[key] = self._make(self._rig, len(members)), members
            self._cohorts = {key: self._cohorts[key] for key in set(self._owner.tolist())}

    def step(self, tick: Tick) -> Array:
        """Each lane's command, from its own cohort."""
        command = np.empty_like(tick.position)
        for key, (controller, members) in self._cohorts.items():
            part, left = tick.of(members), self._owner[members] != key
            part.measured[left] = part.position[left] = part.velocity[left] = np.nan
            command[members[~left]] = controller.step(part)[~left]
        return command
