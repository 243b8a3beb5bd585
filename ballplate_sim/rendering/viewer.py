"""MuJoCo's interactive viewer."""

import threading
import time

from ballplate_control.errors import UserError
from ballplate_control.rig import Rig
from ballplate_sim.rendering.playback import Clip, Playback, draw_paths


def show_live(rig: Rig, clip: Clip, seconds: float) -> None:
    """Play the episode once, in real time, in MuJoCo's viewer."""
    import glfw
    import mujoco.viewer

    glfw.ERROR_REPORTING = "ignore"
    if not glfw.init():
        raise UserError("the viewer needs a display; without one, render a file with --out")
    playback, rate_hz = Playback(rig), rig.control.rate_hz
    with mujoco.viewer.launch_passive(
        playback.model, playback.data, show_left_ui=False, show_right_ui=False
    ) as viewer:
        playback.aim(viewer.cam)
        start, ticks = time.monotonic(), min(len(clip.ball), seconds * rate_hz)
        while viewer.is_running() and (tick := int((time.monotonic() - start) * rate_hz)) < ticks:
            with viewer.lock():
                playback.pose(clip, tick)
                viewer.user_scn.ngeom = 0
                draw_paths(viewer.user_scn, clip, tick)
            viewer.sync()
            time.sleep(max(0.0, start + (tick + 1) / rate_hz - time.monotonic()))
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join(5)  # the window's own thread must end before the interpreter does
