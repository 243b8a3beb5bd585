"""What the console needs of a rig."""

from typing import Any, Protocol

from ballplate_control.arm.preflight import Finding
from ballplate_control.episode import Labels
from ballplate_eval.console.history import History


class RigLink(Protocol):
    """Every request goes through a service that the shell can call too, and may raise UserError."""

    namespace: str
    history: History
    #: Empty unless the arm is enabled.
    epoch: str
    #: The observer's estimates by name.
    learnt: dict[str, float]

    @property
    def labels(self) -> Labels:
        """What runs, as ``running`` has announced it."""

    def reports(self) -> dict[str, tuple[bool, str] | None]:
        """For each node ever heard: whether it is well, and its words; None once silent."""

    def arm_findings(self) -> list[Finding]:
        """Those of ``ballplate check``."""

    def picture(self) -> tuple[Any, Any, list[float]]:
        """The last image and camera_info, or None; and when the last images came."""

    async def trigger(self, service: str) -> None:
        """Call a ``Trigger`` service, once."""

    async def get(self, node: str, *names: str) -> dict[str, Any]:
        """A node's parameters."""

    async def set(self, node: str, **values: Any) -> None:
        """Set them together."""
