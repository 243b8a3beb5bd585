"""Everything that runs on the rig: estimation, control, kinematics and safety."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ballplate_control.balancer import Balancer

__all__ = ["Balancer"]


def __getattr__(name: str) -> Any:
    # Launch files and `ballplate --help` import this package, and must not need NumPy.
    if name != "Balancer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ballplate_control.balancer import Balancer

    return Balancer
