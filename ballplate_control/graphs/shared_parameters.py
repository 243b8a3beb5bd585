"""Parameter files that give one block, such as ``/**``, to several nodes."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

#: Every parameter of every node. A test holds it to their declarations.
KNOWN = {
    *("config", "quiet", "lock_step", "sensing", "bags", "command", "request", "peers", "report"),
    *("controller", "gains", "policy", "scale", "afresh"),
    *("kp", "ki", "kd", "kff", "error_clip_m", "integral_clip_rad"),
    *("shape", "size_m", "period_s", "target", "blend_s", "margin_m"),
    *("episode_reference", "episode_seed", "episode_s"),
    *("domain", "seed", "camera_hz", "program_running", "speed_slider"),
    *("interpolate_from_desired_state", "host", "port", "browse", "twin"),
    *("hue_deg", "hue_tolerance_deg", "min_saturation", "min_value"),
    *("gravity_scale", "friction", "rolling_resistance", "ball_mass_kg", "ball_inertia", "noise_m"),
    *("frame_loss", "delay_s", "lag_s", "tilt_bias_rad", "push_m_s", "camera_latency_s"),
    *("camera_jitter_s", "outlier_rate", "dome_m", "waviness_rad", "imbalance_m", "swing_s"),
}


def shared_parameters(arguments: Sequence[str]) -> set[str]:
    """Those that a node's command line gives it through a wildcard, and that some node knows."""
    import yaml

    names: set[str] = set()
    for flag, file in pairwise(arguments):
        if flag == "--params-file":  # ROS has read it, so it is sound
            blocks = yaml.load(Path(file).read_bytes(), yaml.BaseLoader) or {}
            waiting = [("", blocks)]
            while waiting:
                prefix, block = waiting.pop()
                for key, value in block.items() if isinstance(block, dict) else ():
                    if key != "ros__parameters":
                        waiting.append((prefix + key, value))
                    elif "*" in prefix:
                        names.update(value)
    return names & KNOWN
