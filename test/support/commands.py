"""Running ``ballplate`` as a user would."""

import json
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from tables import from_csv

from ballplate_eval.cli import main

ROOT = Path(__file__).parents[2]
BALLPLATE = [sys.executable, "-m", "ballplate_eval.cli"]


def invoke(*arguments):
    """In this process. An exception other than a clean exit is raised."""
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def succeed(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output
    return result.output


def refuse(*arguments):
    result = invoke(*arguments)
    assert result.exit_code != 0, result.output
    return result.output


def start(*arguments, command=BALLPLATE, **options):
    """In a session of its own, so that a signal to its group is like Ctrl-C in a terminal."""
    words = [*command, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A shell's background job ignores SIGINT, and its children would inherit that.
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        words, start_new_session=True, preexec_fn=hear_ctrl_c, **pipes, **options
    )


def finish(process, timeout=120):
    output, _ = process.communicate(timeout=timeout)
    assert "Traceback" not in output, output
    return process.returncode, output


def wait_for(condition, timeout=60):
    end = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < end, "timed out"
        time.sleep(0.02)
    return value


def children(process):
    return psutil.Process(process.pid).children(recursive=True)


def assert_gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(alive, processes)), timeout=10)


def episodes(folder):
    rows = from_csv(folder / "episodes.csv")
    return {(row["domain"], row["controller"], row["seed"]): row for row in rows}


def assert_same(found, expected):
    assert found
    for key, row in found.items():
        assert row == pytest.approx(expected[key], abs=1e-9, nan_ok=True)


def finished(folder):
    return json.loads((folder / "run.json").read_text())["finished"]


def config_file(folder, text="episode: {ticks: 180}"):
    (folder / "config.yaml").write_text(text, encoding="utf-8")
    return folder / "config.yaml"
