"""The layering, the names, and the generated files."""

import ast
import re
import subprocess
import sys
from collections import Counter, defaultdict
from graphlib import TopologicalSorter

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


SOURCES = {
    path: ast.parse(path.read_text(encoding="utf-8"))
    for package in FORBIDDEN
    for path in sorted((ROOT / package).rglob("*.py"))
}


def imports(path):
    """Dotted names, wherever in the file they are imported."""
    for node in ast.walk(SOURCES[path]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_of(dotted):
    """The folder that holds a name. Each file at a package's top is a part of its own."""
    words = dotted.split(".")
    depth = max(n for n in range(len(words) + 1) if ROOT.joinpath(*words[:n]).is_dir())
    return ".".join(words[: max(depth, 2)])


def test_no_folders_import_each_other():
    needs = defaultdict(set)
    for path in SOURCES:
        part = part_of(".".join(path.relative_to(ROOT).with_suffix("").parts))
        needs[part] |= {part_of(name) for name in imports(path) if name.startswith("ballplate_")}
        needs[part].discard(part)
    assert "ballplate_control.estimation" in needs["ballplate_control.controllers"]
    TopologicalSorter(needs).prepare()  # raises CycleError, which names the cycle


def test_no_two_files_or_classes_share_a_name():
    names = Counter(path.stem for path in SOURCES if not path.stem.startswith("__"))
    names.update(
        node.name
        for tree in SOURCES.values()
        for node in tree.body
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_one_file_uses_rclpys_internals():
    internals = re.compile(r"\.handle\b|\._parameter|_rclpy|rclpy\.impl|ParameterService")
    found = [path.name for path in SOURCES if internals.search(path.read_text(encoding="utf-8"))]
    assert found == ["rclpy_internals.py"]


def test_the_imports_of_release_0_1s_manual_work():
    from ballplate_control.rig import load_rig
    from ballplate_control.vision.camera_model import load_camera_info
    from ballplate_control.vision.tracker import Tracker

    assert all(map(callable, (load_rig, load_camera_info, Tracker.find)))
    assert (ROOT / "ballplate_control/fastdds.xml").is_file()


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_point_down_and_ros_and_torch_keep_to_their_folders(package):
    for path in (ROOT / package).rglob("*.py"):
        names, folders = (
            {name.partition(".")[0] for name in imports(path)},
            path.relative_to(ROOT).parts,
        )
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
        (
            "import ballplate_eval.benchmark.benchmark_graph, ballplate_sim.twin.twin_graph",
            "numpy pydantic click",
        ),
        ("import ballplate_eval.benchmark.run", "torch rclpy cv2"),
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
