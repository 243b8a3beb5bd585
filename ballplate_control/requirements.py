"""Saying in one line what to install, when an import fails. Standard library only."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import find_spec

from ballplate_control.errors import UserError

#: The extra that provides each optional module.
EXTRAS = {
    **dict.fromkeys(("torch", "rsl_rl", "tensordict", "tensorboard", "cma", "gymnasium"), "train"),
    **dict.fromkeys(("rclpy", "sensor_msgs", "std_msgs", "diagnostic_msgs"), "ros"),
    "distributed": "cluster",
    "aiohttp": "console",
}
#: What a ROS install may lack, or hold too old a release of.
LIBRARIES = (
    *("click", "cv2", "jinja2", "matplotlib", "mujoco", "numpy", "PIL"),
    *(
        "av",
        "backports",
        "filelock",
        "cloudpickle",
        "pandas",
        "pydantic",
        "rich",
        "rosbags",
        "ruamel",
        "scipy",
        "yaml",
    ),
)


@contextmanager
def explained_imports() -> Iterator[None]:
    """Turn a library that is missing or too old into a ``UserError``."""
    try:
        yield
    except ImportError as error:
        library = (error.name or "").partition(".")[0]
        if library not in (*EXTRAS, *LIBRARIES):
            raise
        raise UserError(_advice(library, missing=not sys.modules.get(library))) from None


def require_ros() -> None:
    """Refuse to go on without ROS 2, or with one that is too old."""
    rclpy = find_spec("rclpy")
    if rclpy is None:
        raise UserError(_advice("rclpy", missing=True))
    # This module came with Jazzy, as did the message info that the nodes' callbacks take.
    if not PathFinder.find_spec("clock_type", rclpy.submodule_search_locations):
        found = os.environ.get("ROS_DISTRO", "older").capitalize()
        raise UserError(
            f"ballplate needs ROS 2 Jazzy or later, and this one is {found}; source Jazzy, or "
            "use a shell with no ROS sourced and run: pip install '.[ros]'"
        )


def _advice(library: str, missing: bool) -> str:
    extra = f"[{EXTRAS[library]}]" if library in EXTRAS else ""
    # Ubuntu's libraries are built for its NumPy, and colcon needs an older setuptools than torch
    # would bring. pip cannot see the system's OpenCV, and the newest one asks for NumPy 2.
    keep = " 'numpy<2' 'setuptools<80'" if _numpy_is_version_1() else ""
    where = (
        "" if sys.prefix != sys.base_prefix else ", with the README's virtual environment active"
    )
    return (
        f"this needs {library if missing else f'a newer {library}'}. "
        f"In ballplate's folder{where}, run: pip install '.{extra}'{keep}"
    )


def _numpy_is_version_1() -> bool:
    from importlib.metadata import distributions

    return any(each.version.startswith("1.") for each in distributions(name="numpy"))


if __name__ == "__main__":
    try:
        require_ros()
    except UserError as problem:
        sys.exit(f"Error: {problem}")
