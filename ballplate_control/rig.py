"""The rig file: every setting of the hardware and its controllers."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import create_model, model_validator

from ballplate_control.arm.kinematics import Kinematics
from ballplate_control.arm.safety import ArmRig
from ballplate_control.base_rig import BaseRig
from ballplate_control.controllers.named import check_entries
from ballplate_control.controllers.registry import CONTROLLERS
from ballplate_control.estimation.kalman import KalmanSettings
from ballplate_control.references.live import ReferenceSettings
from ballplate_control.vision.vision_settings import VisionRig
from ballplate_control.yaml_files import read_yaml

#: Sections that only the simulator's commands read, so that one file can serve them and the rig.
SIMULATION_SECTIONS = ("domains", "episode", "training")
MAX_HOME_TILT_DEG = 2.0

if TYPE_CHECKING:

    class ControllerRig(BaseRig):
        """A section for each controller in the registry."""

else:
    _DEFAULTS = {name: entry.load().defaults for name, entry in CONTROLLERS.items()}
    ControllerRig = create_model(
        "ControllerRig",
        __base__=BaseRig,
        **{name: (type(defaults), defaults) for name, defaults in _DEFAULTS.items()},
    )


class Rig(ControllerRig, VisionRig, ArmRig):
    """A file holds only what it changes."""

    kalman: KalmanSettings = KalmanSettings()
    reference: ReferenceSettings = ReferenceSettings()

    @model_validator(mode="after")
    def _check_controllers(self) -> "Rig":
        check_entries(self.controllers, dict(self))
        return self

    @model_validator(mode="after")
    def _check_level(self) -> "Rig":
        upright = Kinematics(self.arm, self.plate).base[2, 2]
        angle = np.degrees(np.arccos(np.clip(upright, -1, 1)))
        if angle > MAX_HOME_TILT_DEG:
            raise ValueError(f"arm.home_deg: the plate is {angle:.1f}° off level at this pose")
        return self


def load_rig(path: Path | None) -> Rig:
    """The default rig with a file's changes."""
    content = read_yaml(path) if path else {}
    changes = {key: value for key, value in content.items() if key not in SIMULATION_SECTIONS}
    return Rig().changed(changes, str(path))
