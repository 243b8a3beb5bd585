"""A node graph as data."""

import os
import secrets
from dataclasses import dataclass, field

from ballplate_control.controllers.registry import CHOICES
from ballplate_control.errors import UserError, unknown
from ballplate_control.paths import user_path

#: A node that finds this variable ends when the process with that id is no longer its parent.
PARENT_VARIABLE = "BALLPLATE_PARENT_PID"
#: Each of these variables is a way onto the network.
_ISOLATION = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"} | dict.fromkeys(
    ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "FASTDDS_ENVIRONMENT_FILE"), ""
)


@dataclass(frozen=True)
class NodeSpec:
    """One process."""

    package: str
    executable: str
    name: str
    parameters: dict[str, str | float | bool] = field(default_factory=dict)
    remappings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Graph:
    """Nodes in one namespace."""

    namespace: str
    nodes: list[NodeSpec]
    #: Whether the nodes keep to this computer, whatever the shell's ROS settings say.
    isolated: bool
    #: Whether ``ros2 launch`` adds RViz.
    rviz: bool = False
    #: Whether the nodes log each change of their health, where no launch file starts them.
    logs: bool = True

    def environment(self) -> dict[str, str]:
        """Variables to add for each node that this process starts."""
        return {PARENT_VARIABLE: str(os.getpid())} | (_ISOLATION if self.isolated else {})


def check_controller_name(name: str, config: str) -> None:
    """Refuse a name that cannot be a controller's, before any node starts."""
    if name in CHOICES or ":" in name:
        return
    import yaml  # ros2 launch needs it too

    try:
        content = yaml.load(user_path(config).read_bytes(), yaml.BaseLoader) if config else {}
        names = list((content or {}).get("controllers") or ())
    except (OSError, yaml.YAMLError, AttributeError, RecursionError):
        return  # the nodes say what is wrong with the file
    if name not in names:
        raise unknown("controller", name, [*names, *CHOICES])


def truth(name: str, value: str) -> bool:
    """A typed true or false."""
    if value.lower() not in ("true", "false"):
        raise UserError(f"{name} should be true or false, got {value!r}")
    return value.lower() == "true"


def private_namespace() -> str:
    """A namespace that no other run shares."""
    return f"/sim_{secrets.token_hex(4)}"


def plate_frame(namespace: str) -> str:
    """The frame of a rig's RViz markers and clicked points."""
    return f"{namespace}/plate".lstrip("/")
