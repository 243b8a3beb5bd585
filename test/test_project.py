"""The layering, the generated files, and the formats that have been released."""

import ast
import re
import subprocess
import sys

import pytest
from commands import ROOT

from ballplate_eval.cli import COMMANDS
from ballplate_eval.config import Config, load_config
from ballplate_eval.settings_page import generated_files

ROS = re.compile(r"rclpy|launch|launch_ros|\w+_msgs|\w+_srvs|\w+_interfaces")
FORBIDDEN = {
    "ballplate_control": {"ballplate_sim", "ballplate_eval", "mujoco", "torch", "scipy"},
    "ballplate_sim": {"ballplate_eval", "torch"},
    "ballplate_eval": set(),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_point_down_and_ros_and_torch_keep_to_their_folders(package):
    for path in (ROOT / package).rglob("*.py"):
        names, folders = set(imports(path)), path.relative_to(ROOT).parts
        assert not names & FORBIDDEN[package], path
        assert "nodes" in folders or not any(map(ROS.fullmatch, names)), path
        assert "training" in folders or "torch" not in names, path


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        (
            f"import {', '.join(f'ballplate_eval.cli.{name}' for name in COMMANDS)}",
            "numpy pydantic",
        ),
        ("import ballplate_eval.request, ballplate_sim.twin_graph", "numpy pydantic click"),
        ("import ballplate_eval.benchmark", "torch rclpy cv2"),
    ],
)
def test_entry_points_import_nothing_that_they_do_not_need(code, heavy):
    program = f"import sys; sys.modules.update(dict.fromkeys({heavy.split()})); {code}"
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT
    )
    assert result.returncode == 0, result.stderr


def test_the_generated_files_are_current_and_hold_the_defaults():
    for path, content in generated_files().items():
        assert (ROOT / path).read_text(encoding="utf-8") == content, "run: make docs"
        assert path.endswith(".md") or load_config(ROOT / path) == Config()


def test_the_docs_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
