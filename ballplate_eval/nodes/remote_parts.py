"""What the trial and the console both need to see and to set a running rig."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from std_msgs.msg import String

from ballplate_control.episode import Change, Labels
from ballplate_control.errors import Malformed, UserError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode


class Announcements:
    """The topic ``running``, as of the node's last ``polled.drain()``."""

    def __init__(self, node: BaseNode) -> None:
        self._changes: dict[tuple[str, ...], Change] = {}
        node.subscribe(m.RUNNING, self._on_change, polled=True)

    def changes(self, epoch: str) -> list[Change]:
        """Each node's last announcement in this epoch."""
        return [each for each in self._changes.values() if each.epoch == epoch]

    def labels(self, epoch: str) -> Labels:
        """What runs in it."""
        return {key: value for each in self.changes(epoch) for key, value in each.labels.items()}

    def _on_change(self, message: String, _: m.Info) -> None:
        try:
            change = Change.model_validate_json(message.data)
        except ValidationError:
            raise Malformed("it is not a change as JSON") from None
        self._changes[tuple(change.labels)] = change


def set_request(values: Mapping[str, Any]) -> Any:
    """For ``set_parameters_atomically``."""
    parameters = [Parameter(name, value=each).to_parameter_msg() for name, each in values.items()]
    return SetParametersAtomically.Request(parameters=parameters)


def require_set(reply: Any) -> None:
    """Raise the node's reason, if it has refused."""
    if not reply.result.successful:
        raise UserError(reply.result.reason)


def values_of(reply: Any) -> list[Any]:
    """Those that ``get_parameters`` gave."""
    return [parameter_value_to_python(value) for value in reply.values]
