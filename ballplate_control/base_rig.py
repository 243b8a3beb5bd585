"""The sections of the rig file that every part reads."""

from typing import Any

from pydantic import JsonValue

from ballplate_control.geometry import BallSettings, CameraSettings, PlateSettings
from ballplate_control.settings import Settings, setting
from ballplate_control.tick import ControlSettings


class BaseRig(Settings):
    """Each folder extends this with its own sections, and ``rig.Rig`` joins them all."""

    plate: PlateSettings = PlateSettings()
    ball: BallSettings = BallSettings()
    camera: CameraSettings = CameraSettings()
    control: ControlSettings = ControlSettings()
    controllers: dict[str, dict[str, JsonValue]] = setting(
        {}, "", "Names for controllers with parameters.", max_length=1000
    )

    def section(self, controller: str) -> Any:
        """The settings of a controller in the registry."""
        return getattr(self, controller)
