"""The built-in controllers, by name. To add one, write its file and give it a line here.

Its class is made as ``Class(rig, lanes, settings)``. The class attribute ``defaults`` becomes the
settings' section of that name, and ``tuned`` names the settings that ``ballplate tune`` searches.

Only the standard library is imported here: ``ros2 launch`` runs outside a virtual environment.
"""

import importlib
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Entry:
    """Where a controller is, and which node runs it."""

    #: ``module:Class``, in this folder.
    location: str
    node: str = "controller_node"
    #: Raised whenever its results change, so that a resumed sweep mixes no old ones in.
    revision: int = 1

    def load(self) -> Any:
        """The class."""
        module, _, name = self.location.partition(":")
        return getattr(importlib.import_module(f"{__package__}.{module}"), name)


CONTROLLERS = {
    "pid": Entry("pid:Pid", "pid_node"),
    "pid_robust": Entry("pid:RobustPid", "pid_node"),
    "residual": Entry("residual:PolicyResidual", "residual_node", revision=2),
    "mpc": Entry("mpc:Mpc", "mpc_node", revision=2),
    "adaptive": Entry("adaptive:Adaptive"),
}
#: The controllers that ``pid_node`` can be.
PIDS = [name for name, entry in CONTROLLERS.items() if entry.node == "pid_node"]
#: The name of the controller that a user's own node is.
OWN_NODE = "node"
#: All that a user may type.
CHOICES = (*CONTROLLERS, OWN_NODE, "module:Class")


def built_in(name: str) -> str:
    """The registry's name for a controller, without a policy's ``@label``; empty if it has none."""
    name = "residual" if name.startswith("residual@") else name
    return name if name in CONTROLLERS else ""


def node_of(name: str) -> str:
    """The executable that publishes a controller's command; empty for a user's own node."""
    if built_in(name):
        return CONTROLLERS[built_in(name)].node
    return "" if name == OWN_NODE else "controller_node"


def uses_pid(name: str) -> bool:
    """Whether ``pid_node`` takes part in a controller's ticks."""
    return node_of(name) in ("pid_node", "residual_node")
