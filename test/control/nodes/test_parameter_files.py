"""One parameter file for several nodes."""

import re
import sys

from commands import ROOT, finish, start
from live import Client

from ballplate_control.controllers.pid import PidSettings
from ballplate_control.graphs.graph import private_namespace
from ballplate_control.graphs.shared_parameters import KNOWN
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.controller_node import Selection
from ballplate_control.references.live import EpisodeRequest, ReferenceSettings
from ballplate_control.vision.vision_settings import COLOUR_KEYS
from ballplate_sim.nodes.twin_node import Pendant, Physics, TwinOptions


def pid_node(tmp_path, text, namespace):
    (tmp_path / "p.yaml").write_text(text)
    command = [sys.executable, "-m", "ballplate_control.nodes", "ballplate_control.nodes.pid_node"]
    return start(
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
        "--params-file",
        tmp_path / "p.yaml",
        command=command,
    )


def test_a_node_takes_its_own_keys_from_a_shared_block(tmp_path):
    client = Client(namespace := private_namespace())
    client.watch(m.PID_GAINS)
    node = pid_node(tmp_path, "/**:\n  ros__parameters: {kp: 0.8, shape: circle}", namespace)
    try:
        client.until(lambda: client.heard[m.PID_GAINS])
    finally:
        node.terminate()
        client.context.shutdown()
    assert '"kp":0.8' in client.heard[m.PID_GAINS][0].data and finish(node)[0] == 0


def test_a_key_that_no_node_knows_or_that_is_meant_for_this_one_is_an_error(tmp_path):
    namespace = private_namespace()
    for block, key in (("/**", "shpae"), (f"{namespace}/pid_node", "shape")):
        status, output = finish(
            pid_node(tmp_path, f"{block}:\n  ros__parameters: {{{key}: circle}}", namespace)
        )
        assert status == 1 and f"unknown parameter '{key}'" in output


def test_the_known_parameters_are_those_that_the_nodes_declare():
    sources = "".join(path.read_text() for path in ROOT.glob("ballplate_*/nodes/**/*.py"))
    groups = (
        PidSettings,
        Selection,
        ReferenceSettings,
        EpisodeRequest,
        Pendant,
        TwinOptions,
        Physics,
    )
    assert (
        len(re.findall(r"\.(?:live|fixed)\(", sources)) == len(groups) + 2
    )  # and the scale and the colour
    options = re.findall(r'\.option\(\s*"(\w+)"', sources)
    assert {
        "scale",
        *COLOUR_KEYS,
        *options,
        *(key for each in groups for key in each.model_fields),
    } == KNOWN
