"""Everything that runs on the rig: estimation, control, kinematics and safety."""

from typing import TYPE_CHECKING

from ballplate_control.lazy import lazy_names

if TYPE_CHECKING:
    from ballplate_control.balancer import Balancer
    from ballplate_control.controllers.agent import agent_controller
    from ballplate_control.errors import UserError

__all__ = ["Balancer", "UserError", "agent_controller"]
__getattr__ = lazy_names(
    __name__, Balancer="balancer", UserError="errors", agent_controller="controllers.agent"
)
