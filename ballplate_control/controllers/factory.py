"""Making a controller from its name."""

from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.policy import Policy
from ballplate_control.controllers.registry import CHOICES, CONTROLLERS, built_in
from ballplate_control.controllers.user_class import UserController, load_class
from ballplate_control.errors import UserError, unknown
from ballplate_control.tick import Controller


def check_controller(name: str) -> None:
    """Refuse a name that is neither in the registry nor a class that can be loaded."""
    if name not in CONTROLLERS:
        if ":" not in name:
            raise unknown("controller", name, CHOICES)
        load_class(name)


def make_controller(
    name: str, rig: BaseRig, lanes: int, policy: Policy | None = None
) -> Controller:
    """A built-in controller or ``module:Class``. A residual has the shipped policy by default."""
    known = built_in(name)
    if policy and known != "residual":
        raise UserError(f"a policy is for the controller 'residual', not {name!r}")
    if not known:
        check_controller(name)
        return UserController(name, rig, lanes)
    keywords = {"policy": policy} if policy else {}
    return CONTROLLERS[known].load()(rig, lanes, rig.section(known), **keywords)
