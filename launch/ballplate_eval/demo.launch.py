"""One simulated episode, in real time, in MuJoCo's viewer."""

from launch.actions import ExecuteProcess

from ballplate_control.nodes.common.launching import declare, end_launch
from ballplate_eval.benchmark.request import ARGUMENTS
from launch import LaunchDescription

#: Each is the flag of that name of ``ballplate replay``.
DEMO_ARGUMENTS = {
    "controllers": ("residual", "The controller to show."),
    "domain": ("standard", "The physics."),
    "seconds": ("inf", "Stop after this long."),
    **{name: ARGUMENTS[name] for name in ("seed", "reference", "config", "policy")},
}


def generate_launch_description() -> LaunchDescription:
    return declare(DEMO_ARGUMENTS, _viewer)


def _viewer(values: dict[str, str]) -> list[ExecuteProcess]:
    flags = [f"--{name}={value}" for name, value in values.items()]
    command = ["python3", "-m", "ballplate_eval.cli", "replay", "--live", *flags]
    return [
        ExecuteProcess(cmd=command, name="viewer", output="screen", on_exit=end_launch("viewer"))
    ]
