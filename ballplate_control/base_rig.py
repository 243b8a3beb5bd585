"""The sections of the rig file that every part reads."""

from typing import Any

from ballplate_control.geometry import BallSettings, CameraSettings, PlateSettings
from ballplate_control.settings import Settings
from ballplate_control.tick import ControlSettings


class BaseRig(Settings):
    """Each folder extends this with its own sections, and ``rig.Rig`` joins them all."""

    plate: PlateSettings = PlateSettings()
    ball: BallSettings = BallSettings()
    camera: CameraSettings = CameraSettings()
    control: ControlSettings = ControlSettings()

    def section(self, controller: str) -> Any:
        """The settings of a controller in the registry."""
        return getattr(self, controller)
