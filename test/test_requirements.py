"""Each entry point says in one line what it lacks."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from commands import BALLPLATE, ROOT, finish, start

NODES = sorted(ROOT.glob("scripts/*/*_node"))


@pytest.fixture(scope="module")
def before_jazzy(tmp_path_factory):
    """The real rclpy's files, without the modules that Humble lacks."""
    folder = tmp_path_factory.mktemp("humble")
    (folder / "rclpy").mkdir()
    for file in Path(find_spec("rclpy").origin).parent.glob("*.py"):
        if file.stem not in ("clock_type", "event_handler"):
            shutil.copy(file, folder / "rclpy")
    return os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}", "ROS_DISTRO": "humble"}


@pytest.mark.parametrize(
    "command",
    [
        *([sys.executable, node] for node in NODES),
        [*BALLPLATE, "check"],
        [*BALLPLATE, "benchmark", "--graph"],
    ],
    ids=lambda command: Path(command[-1]).name,
)
def test_an_older_ros_is_named(before_jazzy, command, tmp_path):
    status, output = finish(start(command=command, env=before_jazzy, cwd=tmp_path))
    assert (status, output.count("\n")) == (1, 1)
    assert "needs ROS 2 Jazzy or later, and this one is Humble" in output


def test_make_says_so_before_it_installs_anything(before_jazzy, tmp_path):
    make = ["make", "benchmark", f"VENV={tmp_path / 'venv'}"]
    status, output = finish(start(command=make, env=before_jazzy, cwd=ROOT))
    assert status != 0 and "needs ROS 2 Jazzy" in output
    assert not (tmp_path / "venv").exists()


@pytest.mark.parametrize(
    ("prelude", "arguments", "advice"),
    [
        ("sys.modules['torch'] = None", "train --out new", "torch. In ballplate's"),
        ("sys.modules['rclpy'] = None", "check", "pip install '.[ros]'"),
        ("sys.modules['mujoco'] = None", "benchmark", "needs mujoco"),
        ("import pydantic.v1; sys.modules['pydantic'] = pydantic.v1", "markers", "newer pydantic"),
    ],
)
def test_a_missing_or_old_library_is_named(tmp_path, prelude, arguments, advice):
    program = f"import sys; {prelude}; from ballplate_eval.cli import main; main()"
    command = [sys.executable, "-c", program]
    status, output = finish(start(*arguments.split(), command=command, cwd=tmp_path))
    assert (status, output.count("\n")) == (1, 1)
    assert advice in output
