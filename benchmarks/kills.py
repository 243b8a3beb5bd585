"""What the plate does after SIGKILL of each node, while the ball follows a circle on the twin.

python benchmarks/kills.py
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ballplate_control.arm.safety import Safety
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.driver_topics import JOINT_STATES
from ballplate_control.rig import Rig

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from live import TRAJECTORY, running_twin


def tilt_mrad(message):
    safety = Safety(Rig())
    safety.driver.joints = m.by_name(message, Rig().driver.joint_names())
    return 1000 * safety.measured_tilt()


for name in ("camera", "estimator", "reference", "pid", "residual", "arm"):
    with tempfile.TemporaryDirectory() as bags, running_twin(bags, scale="1") as twin:
        twin.set("reference_node", shape="circle", size_m=0.12, period_s=5)
        twin.enable()
        twin.spin(3)
        twin.watch(JOINT_STATES, TRAJECTORY)
        twin.until(lambda: twin.heard[JOINT_STATES] and twin.heard[TRAJECTORY])
        twin.processes[f"{name}_node"].kill()
        killed_ns, home, level_s = time.time_ns(), np.radians(Rig().arm.home_deg), None
        while (elapsed := (time.time_ns() - killed_ns) * 1e-9) < 0.8:
            twin.spin(0.002)
            if level_s is None and np.allclose(
                twin.heard[TRAJECTORY][-1].points[-1].positions, home, atol=1e-9
            ):
                level_s = round(elapsed, 2)
        states = twin.heard[JOINT_STATES]
        before, at, after = (
            tilt_mrad(
                min(
                    states, key=lambda each, s=s: abs(m.stamp_ns(each.header) - killed_ns - s * 1e9)
                )
            )
            for s in (0, 0.5, 0.75)
        )
    sizes = [f"{np.linalg.norm(each):.1f}" for each in (before, at, after - at)]
    print(
        f"{name}: level commanded after {level_s} s; tilt {sizes[0]} mrad, at 0.5 s {sizes[1]}, then moves {sizes[2]}",
        flush=True,
    )
