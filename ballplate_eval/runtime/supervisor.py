"""Starting a graph's nodes as processes, where there is no ``ros2 launch``."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress

from ballplate_control.errors import UserError
from ballplate_control.graphs.graph import Graph, NodeSpec
from ballplate_eval.runtime.files import uninterrupted

#: How long nodes get to end by themselves, in seconds.
GRACE_S = 3.0

Process = subprocess.Popen[bytes]


def run_graph(graph: Graph, leader: str) -> int:
    """Run until the ``leader`` ends, and give its status. Any other node that ends is an error."""
    with started(graph) as processes:
        while processes[leader].poll() is None:
            for name, process in processes.items():
                if name != leader and process.poll() is not None:
                    raise UserError(ending(name, process))
            time.sleep(0.02)
        if processes[leader].returncode < 0:
            raise UserError(ending(leader, processes[leader]))
        return processes[leader].returncode


def run_until_stopped(graph: Graph, vital: Container[str]) -> None:
    """Run until a signal. A ``vital`` node that ends is an error; of any other it only tells."""
    with started(graph) as processes:
        running = dict(processes)
        while True:
            time.sleep(0.2)
            for name in [name for name, process in running.items() if process.poll() is not None]:
                if name in vital:
                    raise UserError(ending(name, running[name]))
                print(ending(name, running.pop(name)), file=sys.stderr)


@contextmanager
def started(graph: Graph) -> Iterator[dict[str, Process]]:
    """The graph's processes by node name. None is left afterwards."""
    processes: dict[str, Process] = {}
    try:
        for node in graph.nodes:
            with uninterrupted():
                processes[node.name] = start_node(graph, node)
        yield processes
    finally:
        with uninterrupted():
            stop(processes.values())


def start_node(graph: Graph, node: NodeSpec) -> Process:
    """One node, in a process group of its own, so that only :func:`stop` signals it."""
    module = f"{node.package}.nodes.{node.executable}"
    command = [sys.executable, "-m", "ballplate_control.nodes", module, "--ros-args"]
    command += ["-r", f"__ns:={graph.namespace}", "-r", f"__node:={node.name}"]
    command += [] if graph.logs else ["--log-level", "error"]
    for own, given in node.remappings.items():
        command += ["-r", f"{own}:={given}"]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    environment = os.environ | graph.environment()
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, preexec_fn=os.setpgrp
    )


def stop(processes: Iterable[Process], grace_s: float = GRACE_S) -> None:
    """End these processes and their groups: politely, then by force."""
    running = [process for process in processes if process.poll() is None]
    deadline = time.monotonic() + grace_s
    for process in running:
        os.killpg(process.pid, signal.SIGTERM)
        os.killpg(process.pid, signal.SIGCONT)
    for process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0.0, deadline - time.monotonic()))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def ending(name: str, process: Process) -> str:
    """How a process ended."""
    status = process.returncode
    how = (
        f"was killed ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
    )
    return f"{name} {how}"
