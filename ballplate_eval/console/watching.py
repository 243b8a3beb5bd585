"""All that the page shows of a rig, kept up to date for as long as a page is open."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np

from ballplate_control.arm.preflight import Finding
from ballplate_control.arrays import Array
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.errors import UserError
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import SHAPES, Shape
from ballplate_control.rig import Rig
from ballplate_eval.console.camera_view import CameraView
from ballplate_eval.console.history import name_of
from ballplate_eval.console.rig_link import RigLink
from ballplate_eval.console.trial_job import TrialJob
from ballplate_eval.console.wording import arm_state, plainer
from ballplate_eval.training_settings import WIDE_RANGES
from ballplate_sim.domains import KEYS, LIMITS, Domain

T = TypeVar("T")
#: The time between the camera's pictures, and between readings of the nodes' parameters.
PICTURE_S, PARAMETERS_S = 0.1, 3.0
OUTLINE_POINTS = 401
_PATH = ("shape", "size_m", "period_s", "target", "episode_reference", "episode_seed")


class Watch:
    """Run :meth:`follow_camera` and :meth:`follow_parameters` as tasks."""

    def __init__(self, rig: Rig, link: RigLink, camera: CameraView | None, trial: TrialJob) -> None:
        self.rig, self.link, self.camera, self.trial = rig, link, camera, trial
        #: How many pages are open, and the last picture for them.
        self.pages, self.jpeg = 0, b""
        #: The names that a page may choose.
        self.controllers = [*CONTROLLERS, *rig.controllers]
        #: If set, the moments before the twin's first report do not show as a real arm.
        self.awaits_twin = False
        self._thread, self._due = ThreadPoolExecutor(1), True
        self._frame = asyncio.Event()
        self._findings: list[Finding] = []
        self._values: dict[str, dict[str, Any]] = {}
        self._path: tuple[Any, list[list[float]]] = None, []

    @property
    def is_twin(self) -> bool:
        """Only while the twin itself says so. Anything else is taken for a real arm."""
        return bool(self.link.reports().get("twin_node"))

    async def aside(self, function: Callable[..., T], *arguments: Any) -> T:
        """Work that would keep Stop waiting."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    def announce_frame(self) -> None:
        """The link has been polled."""
        self._frame.set()
        self._frame.clear()

    async def next_frame(self) -> None:
        """Wait for that. All the console's work follows it, and so lies between two ticks."""
        await self._frame.wait()

    def refresh(self) -> None:
        """Read the parameters again soon."""
        self._due = True

    def constants(self) -> dict[str, Any]:
        """What never changes."""
        rig = self.rig
        return {
            "namespace": self.link.namespace,
            "edge": rig.plate.size_m / 2,
            "reach": rig.plate.size_m / 2 - rig.reference.margin_m,
            "radius": rig.ball.radius_m,
            "colour": [round(255 * each) for each in rig.tracker.rgb],
            "limit": rig.control.tilt_limit_rad,
            "camera": self.camera is not None,
            "keys": {key: _slider(key) for key in KEYS},
        }

    def status(self) -> dict[str, Any]:
        """What changes now and then."""
        link, reports = self.link, self.link.reports()
        state, words = arm_state(reports)
        if self.awaits_twin and not self.is_twin:
            state, words = "unknown", "Waiting for twin_node."
        findings = [*link.arm_findings(), *self._findings, _nodes_finding(reports)]
        if state in ("active", "levelling", "stopping"):  # a tilt takes the arm from home
            findings = [each for each in findings if each.name != "pose"]
        return {
            "kind": "twin" if self.is_twin else "unknown" if state == "unknown" else "real",
            "state": state,
            "words": words,
            "checks": [
                asdict(each) | {"text": each.text if each.passed else plainer(each.text)}
                for each in findings
            ],
            "learnt": link.learnt if link.epoch else {},
            "controllers": self.controllers,
            "running": name_of(link.labels),
            "scores": [
                [
                    name,
                    round(math.sqrt(score.squares / score.ticks), 4),
                    round(score.ticks * self.rig.control.dt),
                ]
                for name, score in link.history.scores.items()
            ],
            "parameters": {name: each for name, each in self._values.items() if reports.get(name)},
            "path": self._path[1],
            "trial": self.trial.status(),
        }

    async def follow_camera(self) -> None:
        """Look at the newest picture, several times a second."""
        while self.camera:
            await asyncio.sleep(PICTURE_S)
            await self.next_frame()
            if self.pages:
                self.jpeg, self._findings = await self.aside(self.camera.look, *self.link.picture())

    async def follow_parameters(self) -> None:
        """Others may set them too, from a shell or another page."""
        read_s, seen = -math.inf, None
        while True:
            await self.next_frame()
            now = self.link.labels, [name for name, each in self.link.reports().items() if each]
            due = self._due or now != seen or time.monotonic() - read_s > PARAMETERS_S
            if self.pages and due:
                self._due, read_s, seen = False, time.monotonic(), now
                wanted = {
                    "residual_node": ("controller", "scale"),
                    "reference_node": _PATH,
                    "twin_node": KEYS,
                }
                await asyncio.gather(*(self._read(*each) for each in wanted.items()))

    async def _read(self, node: str, names: tuple[str, ...]) -> None:
        if not self.link.reports().get(node):
            return
        with suppress(UserError):  # the checks say if the node has gone
            self._values[node] = values = await self.link.get(node, *names)
            if values.get("shape", "hold") in SHAPES.keys() - {"hold"}:
                values["speed_m_s"] = lap_m(values["shape"], values["size_m"]) / values["period_s"]
            if node == "reference_node" and values != self._path[0]:
                self._path = values, []
                self._path = values, (await self.aside(self._outline, values)).round(4).tolist()
            if values.get("controller", "pid") not in self.controllers:
                self.controllers.append(values["controller"])

    def _outline(self, values: dict[str, Any]) -> Array:
        name, seed = values["shape"], values["episode_seed"]
        shape = find_shape(values["episode_reference"] if seed >= 0 else name, self.rig.plate)
        if seed >= 0 or name not in SHAPES:
            return outline(shape, shape.draw(max(seed, 0)))
        return outline(
            shape, np.array(values["target"] if name == "hold" else [values["size_m"], 1.0])
        )


def outline(shape: Shape, parameters: Array) -> Array:
    """One lap, ``(points, 2)``."""
    lap_s = 0.0 if shape.names[1].endswith("_m") else parameters[1]
    times = np.linspace(0, lap_s, OUTLINE_POINTS if lap_s else 1)
    return shape.at(parameters[None], times[None])[0, 0]


def lap_m(shape: str, size_m: float) -> float:
    """The length of a built-in path."""
    return float(
        np.hypot(*np.diff(outline(SHAPES[shape], np.array([size_m, 1.0])), axis=0).T).sum()
    )


def _nodes_finding(reports: dict[str, tuple[bool, str] | None]) -> Finding:
    problems = [
        f"{name}: {report[1]}" if report else f"{name} is silent; start it again"
        for name, report in sorted(reports.items())
        if not report or not (report[0] or name == "arm_node")
    ]
    return Finding("nodes", not problems, "; ".join(problems) or f"all {len(reports)} are well")


def _slider(key: str) -> dict[str, Any]:
    """Well past the policy's training range, and within the key's limits."""
    (low, high), (least, most), field = (
        getattr(WIDE_RANGES, key),
        LIMITS[key],
        Domain.model_fields[key],
    )
    return {
        "low": max(least, min(low / 2, 2 * low)),
        "high": min(most, 2 * high),
        "hint": field.description,
    }
