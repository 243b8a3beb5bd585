"""``ballplate twin``, and Chromium on its console."""

import os
import re
import shutil
import signal
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace

from commands import assert_gone, children, config_file, finish, start, wait_for
from live import PATIENT, client_in
from playwright.sync_api import TimeoutError as PageTimeout
from playwright.sync_api import sync_playwright

from ballplate_control.graphs.graph import private_namespace
from ballplate_eval.runtime.supervisor import started
from ballplate_sim.twin.twin_graph import ARGUMENTS, twin_graph

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@contextmanager
def twin_with_console(folder, *arguments, **options):
    """Its ``address``, ``namespace``, ``output`` so far, and ``node(name)``, which is a process."""
    namespace, lines = private_namespace(), []
    process = start(
        "twin", "--no-browser", "--namespace", namespace, "--bags", folder, *arguments, **options
    )
    threading.Thread(
        target=lambda: [lines.append(line) for line in process.stdout], daemon=True
    ).start()

    def node(name):
        return next(each for each in children(process) if f"__node:={name}" in each.cmdline())

    try:
        found = wait_for(
            lambda: re.search(r"Console: (\S+)", "".join(lines)) or process.poll() is not None
        )
        assert process.poll() is None, "".join(lines)
        yield SimpleNamespace(
            address=found[1], namespace=namespace, output=lines, node=node, process=process
        )
    finally:
        nodes = children(process) if process.poll() is None else []
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)
        process.wait(30)
        assert_gone(nodes)
    assert "Traceback" not in "".join(lines), "".join(lines)


def open_page(browser, address, width=1400, height=900, **options):
    """``problems`` gets each script error, and each request to anywhere but the console."""
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(60_000)
    page.problems, own = [], address.partition("/?")[0]
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on(
        "request",
        lambda each: (
            each.url.removeprefix("blob:").startswith(own) or page.problems.append(each.url)
        ),
    )
    page.goto(address)
    return page


def says(page, text, where="#words"):
    try:
        page.locator(where, has_text=re.compile(re.escape(text))).wait_for()  # or case is ignored
    except PageTimeout:
        shown = [page.text_content(each) for each in ("#words", "#message")]
        raise AssertionError(f"{where} never said {text!r}; the page says {shown}") from None


def on_plate(page, x, y):
    """The page's coordinates of a point of the default plate."""
    box = page.locator("#plate").bounding_box()
    scale = box["width"] / (1.04 * 0.457)
    return box["x"] + box["width"] / 2 + scale * x, box["y"] + box["height"] / 2 - scale * y


def drag(page, points):
    page.mouse.move(*on_plate(page, *points[0]))
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*on_plate(page, *point))
    page.mouse.up()


@contextmanager
def disguised_twin(folder, sensing="position"):
    """A twin that does not call itself one, so the console takes it for a real arm."""
    defaults = {name: default for name, (default, _) in ARGUMENTS.items()}
    config = str(config_file(folder, PATIENT))
    graph = twin_graph(
        defaults
        | {
            "namespace": private_namespace(),
            "bags": str(folder),
            "sensing": sensing,
            "config": config,
        }
    )
    nodes = [
        replace(each, name="driver") if each.name == "twin_node" else each for each in graph.nodes
    ]
    command = [
        sys.executable,
        "-m",
        "ballplate_control.nodes",
        "ballplate_eval.nodes.console_node",
        "--ros-args",
    ]
    console = start(
        "-r",
        f"__ns:={graph.namespace}",
        "-p",
        f"sensing:={sensing}",
        "-p",
        f"config:={config}",
        command=command,
    )
    try:
        with started(replace(graph, nodes=nodes)), client_in(graph.namespace) as ros:
            yield next(line for line in console.stdout if "Console: " in line).split()[1], ros
    finally:
        console.terminate()
        assert finish(console)[0] == 0
