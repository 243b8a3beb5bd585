"""A running rig, as another node sees and sets it. Nothing here can enable the arm."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import ValidationError
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ballplate_control.arrays import Array
from ballplate_control.controllers.pid import PidSettings
from ballplate_control.episode import RUN_PREFIX, Change, Labels
from ballplate_control.errors import UserError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.checks import checked
from ballplate_control.rig import Rig
from ballplate_eval.nodes.remote_parts import Announcements, require_set, set_request, values_of

#: The longest wait for a node, and how soon a request is repeated: a server drops its reply to a
#: client that it has not yet discovered.
PATIENCE_S, REPEAT_S = 10.0, 1.0
#: A rig that has said nothing for this long counts as disabled.
SILENT_S = 2.0
SLEEP_S = 0.03


class RemoteRig:
    """It is up to date after each :meth:`wait`."""

    def __init__(self, node: BaseNode, executor: SingleThreadedExecutor) -> None:
        self._node, self._executor = node, executor
        self._clients: dict[str, Any] = {}
        self._texts: dict[m.Topic, str] = {}
        self._announced = Announcements(node)
        self._epoch, self._heard = "", -np.inf
        #: The ball's estimated position.
        self.ball: Array = np.full(2, np.nan)
        for topic in (m.RIG, m.PID_GAINS):
            node.subscribe(topic, self._keeper(topic), polled=True)
        node.subscribe(m.BALL_STATE, self._on_ball, m.FEW, polled=True)

    def settings(self) -> Rig:
        """The arm's rig file, with the PID's live gains."""
        if not self.wait(lambda: len(self._texts) == 2 and bool(self._epoch), PATIENCE_S):
            raise UserError(
                f"no rig answers in the namespace {self._node.get_namespace()}; launch it, "
                "make sure that its camera runs, and check --namespace"
            )
        (section,) = self.get("residual_node", "gains")
        try:
            gains = PidSettings.model_validate_json(self._texts[m.PID_GAINS])
            return Rig.model_validate_json(self._texts[m.RIG]).changed({section: dict(gains)})
        except ValidationError:
            raise UserError("the rig runs another release of ballplate; use the same") from None

    @property
    def epoch(self) -> str:
        """Empty unless the arm is enabled."""
        alive = time.monotonic() - self._heard < SILENT_S
        return self._epoch if alive and self._epoch.startswith(RUN_PREFIX) else ""

    @property
    def changes(self) -> list[Change]:
        """Each node's last announcement in this epoch."""
        return self._announced.changes(self._epoch)

    @property
    def labels(self) -> Labels:
        """What runs now."""
        return self._announced.labels(self._epoch)

    def wait(self, done: Callable[[], bool], seconds: float = np.inf, firm: bool = False) -> bool:
        """False if the time ran out. Unless it is ``firm``, a signal raises KeyboardInterrupt."""
        deadline = time.monotonic() + seconds
        while True:
            self._node.sleep(self._executor, SLEEP_S)
            if self._node.stopping and not firm:
                raise KeyboardInterrupt
            if (finished := done()) or time.monotonic() > deadline:
                return finished

    def get(self, node: str, *names: str) -> list[Any]:
        """Another node's parameters."""
        request = GetParameters.Request(names=names)
        return values_of(self._call(f"{node}/get_parameters", GetParameters, request))

    def set(self, node: str, **values: Any) -> None:
        """Set them together, or raise the node's reason why not."""
        service = f"{node}/set_parameters_atomically"
        require_set(self._call(service, SetParametersAtomically, set_request(values)))

    def _call(self, name: str, kind: Any, request: Any) -> Any:
        if name not in self._clients:
            self._clients[name] = self._node.create_client(kind, name)
        for _ in range(2 if self._node.stopping else round(PATIENCE_S / REPEAT_S)):
            future = self._clients[name].call_async(request)
            if self.wait(future.done, REPEAT_S, firm=True):
                return future.result()
        raise UserError(f"{name.partition('/')[0]} does not answer; a trial needs it running")

    def _keeper(self, topic: m.Topic) -> Callable[[String, m.Info], None]:
        return lambda message, _: self._texts.update({topic: message.data})

    def _on_ball(self, state: JointState, info: m.Info) -> None:
        self.ball = np.array(checked(m.BALL_STATE, state, np.inf).position)
        self._epoch, self._heard = state.header.frame_id, m.arrival(info)
