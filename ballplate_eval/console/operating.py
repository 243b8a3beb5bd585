"""Carrying out a page's commands."""

import asyncio
import time
from pathlib import Path
from typing import Any

import numpy as np

from ballplate_control.errors import UserError, unknown
from ballplate_eval.console import commands as c
from ballplate_eval.console.drawing import drawn_path
from ballplate_eval.console.watching import Watch, lap_m
from ballplate_eval.footage.rig_file import update_sections
from ballplate_eval.runtime.files import dated_name, replace_file
from ballplate_sim.domains import KEYS

#: A command from a page that had heard nothing for this long has waited somewhere. It is dropped.
STALE_S = 1.0

Reply = dict[str, Any]


class Operator:
    """The rig's nodes check every request, as they do the shell's."""

    def __init__(self, watch: Watch, results: Path, config: Path | None) -> None:
        self._watch, self._link, self._rig = watch, watch.link, watch.rig
        self._results, self._config, self._starting = results, config, asyncio.Lock()

    async def carry_out(self, command: c.Command) -> Reply:
        """What to tell the page, or ``UserError``."""
        if command.do == "stop":
            return await self._stop()
        if not 0 <= time.monotonic() - command.seen < STALE_S:
            raise UserError("that came too late, and was not done")
        if self._watch.trial.is_running and not isinstance(command, c.Press):
            raise UserError("a trial is running; cancel it first")
        match command:
            case c.Press():
                await self._press(command)
            case c.Hold():
                await self._link.set(
                    "reference_node", shape="hold", target=[round(x, 4) for x in command.at]
                )
            case c.Follow():
                await self._follow(command)
            case c.Drawing():
                return await self._draw(command)
            case c.Choose():
                self._check_controllers([command.controller] if command.controller else [])
                values = command.model_dump(include={"controller", "scale"}, exclude_none=True)
                await self._link.set("residual_node", **values)
            case c.PickColour():
                return await self._pick_colour(command)
            case c.SetPhysics():
                await self._set_physics(command)
            case c.StartTrial():
                self._check_controllers(command.controllers)
                flags = command.model_dump(exclude={"do", "seen"})
                flags["controllers"] = ",".join(command.controllers)
                self._watch.trial.start([f"--{name}={value}" for name, value in flags.items()])
        self._watch.refresh()
        return {}

    async def _stop(self) -> Reply:
        racing = self._starting.locked()
        await self._link.trigger("arm/disable")
        if racing:  # the arm may have taken the two in either order
            async with self._starting:
                await self._link.trigger("arm/disable")
        return {}

    async def _press(self, command: c.Press) -> None:
        if command.do == "cancel_trial":
            await self._watch.trial.cancel()
        elif command.do in ("push", "new_ball"):
            await self._link.trigger(f"twin/{command.do}")
        elif not (command.confirmed or self._watch.is_twin):
            raise UserError("this is a real arm: confirm before it moves")
        elif self._starting.locked() or not self._link.reports().get("arm_node"):
            raise UserError("arm_node does not answer")
        else:
            async with self._starting:
                await self._link.trigger(f"arm/{command.do}")

    async def _follow(self, command: c.Follow) -> None:
        period_s = round(lap_m(command.shape, command.size_m) / command.speed_m_s, 1)
        await self._link.set(
            "reference_node",
            shape=command.shape,
            size_m=command.size_m,
            period_s=max(period_s, 2.0),
        )

    async def _draw(self, command: c.Drawing) -> Reply:
        path = drawn_path(np.array(command.line), command.speed_m_s, self._rig)
        if command.do == "preview":
            shown = {
                "points": path.points.round(4).tolist(),
                "seconds": path.times[-1],
                "loop": path.is_loop,
            }
            return {"preview": shown}
        file = (self._results / f"drawn-{dated_name()}.csv").absolute()
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, path.to_csv())
        await self._link.set("reference_node", shape=str(file))
        self._watch.refresh()
        return {"note": f"The path is saved as {file}"}

    async def _pick_colour(self, command: c.PickColour) -> Reply:
        if not (camera := self._watch.camera):
            raise UserError("this rig has no camera")
        colour = await self._watch.aside(camera.colour_at, *command.at)
        await self._link.set("estimator_node", **colour)
        await self._watch.aside(camera.set_colour, colour)
        note = f"The ball's hue is now {colour['hue_deg']:.0f}°"
        # The twin's colour is not that of the real ball, whose file it may be using.
        if self._config and not self._watch.is_twin:
            update_sections(self._config, {"tracker": colour})
            return {"note": f"{note}, and saved in {self._config}."}
        return {"note": f"{note}, until the nodes end."}

    async def _set_physics(self, command: c.SetPhysics) -> None:
        for key in command.values.keys() - set(KEYS):
            raise unknown("domain key", key, KEYS)
        await self._link.set("twin_node", **command.values)
        self._link.history.restart_scores()

    def _check_controllers(self, names: list[str]) -> None:
        """A page cannot name a class: that would let it run any code."""
        for name in names:
            if name not in self._watch.controllers:
                raise unknown("controller", name, self._watch.controllers)
