"""The rig file: every setting of the hardware and its controllers."""

from pathlib import Path

import numpy as np
from pydantic import model_validator

from ballplate_control.driver import DriverSettings
from ballplate_control.geometry import BallSettings, PlateSettings
from ballplate_control.kalman import KalmanSettings
from ballplate_control.kinematics import ArmSettings, Kinematics
from ballplate_control.live_reference import ReferenceSettings
from ballplate_control.motion import SafetySettings
from ballplate_control.mpc import MpcSettings
from ballplate_control.pid import PidSettings
from ballplate_control.settings import Settings, read_yaml, setting
from ballplate_control.tick import ControlSettings
from ballplate_control.vision.settings import CameraSettings, MarkerSettings, TrackerSettings

#: Sections that only the simulator's commands read, so that one file can serve them and the rig.
SIMULATION_SECTIONS = ("domains", "episode", "training")
MAX_HOME_TILT_DEG = 2.0


class ResidualSettings(Settings):
    """The policy's correction to the PID."""

    bound: float = setting(0.3, "", "Largest correction per axis, in tilt limits.", gt=0, le=1)
    scale: float = setting(1.0, "", "Share of the correction that is applied.", ge=0, le=1)


class Rig(Settings):
    """A file holds only what it changes."""

    arm: ArmSettings = ArmSettings()
    plate: PlateSettings = PlateSettings()
    ball: BallSettings = BallSettings()
    markers: MarkerSettings = MarkerSettings()
    camera: CameraSettings = CameraSettings()
    tracker: TrackerSettings = TrackerSettings()
    control: ControlSettings = ControlSettings()
    kalman: KalmanSettings = KalmanSettings()
    pid: PidSettings = PidSettings()
    pid_robust: PidSettings = PidSettings(kp=0.35, ki=0.06, kd=0.32, kff=0.15)
    residual: ResidualSettings = ResidualSettings()
    mpc: MpcSettings = MpcSettings()
    reference: ReferenceSettings = ReferenceSettings()
    driver: DriverSettings = DriverSettings()
    safety: SafetySettings = SafetySettings()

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
