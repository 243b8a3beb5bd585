"""The console in a real Chromium, against the twin."""

import asyncio
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest

pytest.importorskip("playwright", reason="needs the extra 'test'")

import aiohttp
import psutil
from browser import (
    CHROMIUM,
    chromium,
    disguised_twin,
    drag,
    on_plate,
    open_page,
    says,
    twin_with_console,
)
from commands import config_file
from live import PATIENT, TRAJECTORY, client_in
from playwright.sync_api import expect

from ballplate_control.graphs.graph import Graph, NodeSpec
from ballplate_control.nodes.common import messages as m
from ballplate_control.references.waypoints import read_waypoints
from ballplate_eval.runtime.supervisor import started

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with (
        twin_with_console(folder, "--config", config_file(folder, PATIENT)) as twin,
        client_in(twin.namespace) as ros,
    ):
        ros.watch(m.BALL_TRUTH, m.PLATE_STATE, m.REFERENCE)
        twin.ros, twin.folder = ros, folder
        yield twin


@pytest.fixture
def page(browser, twin):
    page = open_page(browser, twin.address)
    says(page, "Simulation", "#kind")
    yield page
    page.keyboard.press("Escape")
    expect(page.locator("#enable")).to_be_enabled()
    assert page.problems == []
    page.context.close()


def enable(page):
    page.click("#new_ball")
    page.locator("#words", has_text=re.compile(r"Press Enable( to go on)?\.$")).wait_for()
    page.click("#enable")
    says(page, "Balancing")


def ball_comes_to(twin, place):
    twin.ros.until(
        lambda: np.hypot(*np.subtract(twin.ros.after(m.BALL_TRUTH).position, place)) < 0.01
    )


def is_enabled(twin):
    return twin.ros.after(m.PLATE_STATE, 0.3).header.frame_id.startswith("run_")


def test_enable_click_draw_switch_and_stop(page, twin):
    enable(page)
    page.mouse.click(*on_plate(page, 0.08, -0.05))
    ball_comes_to(twin, (0.08, -0.05))
    page.mouse.click(*on_plate(page, 0.21, 0))
    says(page, "the plate's margin allows", "#message")

    corners = [(0.08, -0.05), (0.08, 0.08), (-0.06, 0.08)]
    drag(
        page, np.concatenate([np.linspace(corners[k], corners[k + 1], 8) for k in (0, 1)]).tolist()
    )
    says(page, "Once, in", "#drawn-words")
    assert twin.ros.after(m.REFERENCE, 0.2).points[0].positions[1] == pytest.approx(
        -0.05, abs=0.002
    )
    page.click("#run")
    says(page, "saved as", "#message")
    for corner in corners[1:]:
        ball_comes_to(twin, corner)
    (file,) = twin.folder.glob("drawn-*.csv")
    assert read_waypoints(file, 0.2)[1][-1] == pytest.approx(corners[-1], abs=0.005)

    says(page, "residual at 100 %", "#scores")
    page.click("button[value=mpc]")
    says(page, "mpc", "#scores .now")
    assert "residual at 100 %" in page.inner_text("#scores")
    assert 4 < float(re.search(r"([\d.]+) m/s²", page.inner_text("#learnt"))[1]) < 8
    page.click("#stop")
    expect(page.locator("#enable")).to_be_enabled()
    assert not is_enabled(twin)


def test_two_tabs_a_reload_and_the_key(browser, page, twin):
    other = open_page(browser, twin.address, 390, 800, has_touch=True)
    enable(page)
    other.tap("[value=square]")
    other.tap("button[value=most]")
    page.reload()
    says(page, "Balancing")
    for name in ("square", "most"):
        expect(page.locator(f"button[value={name}]")).to_have_attribute("aria-pressed", "true")
    other.evaluate("scrollTo(0, 5000)")
    expect(other.locator("#stop")).to_be_in_viewport(ratio=1)
    assert other.evaluate("document.documentElement.scrollWidth") == 390
    page.focus("button[value=pid]")
    page.keyboard.press("Space")
    expect(other.locator("#enable")).to_be_enabled()
    expect(page.locator("button[value=most]")).to_have_attribute("aria-pressed", "true")
    assert not is_enabled(twin)
    other.tap("[value=hold]")
    other.context.close()


def test_the_twins_physics_and_the_balls_colour(page, twin):
    assert twin.ros.set("estimator_node", hue_deg=200.0).successful
    says(page, "no ball on the plate has the set colour")
    x, y = twin.ros.after(m.BALL_TRUTH).position
    box = page.locator("#camera").bounding_box()
    for across, outcome in ((0.15, "has a clear colour"), (x, "hue is now 2")):
        page.click("#pick")
        page.mouse.click(
            box["x"] + box["width"] * (0.5 + 0.94 * across),
            box["y"] + box["height"] * (0.5 - 1.67 * y),
        )
        says(page, outcome, "#message")
    assert "tracker" not in (twin.folder / "config.yaml").read_text()
    enable(page)
    page.click("#push")
    twin.ros.until(lambda: np.hypot(*twin.ros.after(m.BALL_TRUTH).position) > 0.025)
    page.locator("#frame_loss").evaluate(
        "e => { e.value = 0.1; e.dispatchEvent(new Event('change')) }"
    )
    twin.ros.watch(m.BALL_STATE)
    twin.ros.until(
        lambda: np.isnan([each.effort[0] for each in twin.ros.heard[m.BALL_STATE]]).sum() > 8
    )
    assert twin.ros.set("twin_node", frame_loss=0.0).successful


def status_of(address, **headers):
    try:
        return build_opener(ProxyHandler({})).open(Request(address, headers=headers)).status
    except HTTPError as error:
        return error.code


def test_a_wrong_token_or_another_origin_is_refused(twin):
    root, token = twin.address.split("/?")
    port = int(root.rpartition(":")[2])
    assert [
        each.laddr.ip
        for each in twin.node("console_node").net_connections("tcp")
        if each.status == psutil.CONN_LISTEN
    ] == ["127.0.0.1"]
    assert status_of(twin.address) == 200
    for path in ("/", "/socket", "/report/x", "/nowhere"):
        for query in ("", "token=", "token=%C3%A9", token[:-1]):
            assert status_of(f"{root}{path}?{query}") == 403
        for origin in ("http://example.org", "null", f"http://127.0.0.1:{port + 1}"):
            assert status_of(f"{root}{path}?{token}", Origin=origin) == 403


def test_another_page_in_the_browser_cannot_open_the_socket(browser, twin):
    page = browser.new_page()
    script = "(url) => new Promise((done) => Object.assign(new WebSocket(url), {onopen: () => done('open'), onerror: () => done('refused')}))"
    socket = twin.address.replace("http", "ws", 1).replace("/?", "/socket?")
    assert page.evaluate(script, socket) == "refused"
    page.goto(twin.address)
    assert [page.evaluate(script, each) for each in (socket, socket + "x")] == ["open", "refused"]
    page.close()


def asked(address, *commands):
    """The replies to commands that no page of ours would send."""

    async def talk():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(address.replace("/?", "/socket?")) as socket,
        ):

            async def next_with(*keys):
                while True:
                    message = await socket.receive()
                    if (
                        message.type is not aiohttp.WSMsgType.BINARY
                        and message.json().keys() & keys
                    ):
                        return message.json()

            replies = []
            for command in commands:
                await socket.send_json({"seen": (await next_with("now"))["now"]} | command)
                replies.append((await next_with("done", "error")).get("error", ""))
            return replies

    with ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop
        return thread.submit(asyncio.run, talk()).result()


def test_odd_or_stale_commands_are_refused(twin):
    cases = {
        "Unknown controller 'os:abort'": {"do": "choose", "controller": "os:abort"},
        "less than or equal to 1": {"do": "choose", "scale": 7},
        "Unknown domain key": {"do": "physics", "values": {"program_running": 0}},
        "gravity_scale: should be less": {"do": "physics", "values": {"gravity_scale": 50}},
        "does not match": {"do": "dance"},
        "came too late": {"do": "enable", "seen": time.monotonic() - 1.5},
    }
    for expected, reply in zip(cases, asked(twin.address, *cases.values()), strict=True):
        assert expected in reply
    assert not is_enabled(twin)


def test_a_stalled_console_shows_at_once_and_nothing_clicked_meanwhile_is_done(page, twin):
    says(page, "Ready")
    console = twin.node("console_node")
    console.suspend()
    try:
        page.evaluate("document.getElementById('enable').click()")  # before the page can know
        expect(page.locator("#offline")).to_be_visible()
        page.mouse.click(*on_plate(page, 0.1, 0.1))
        time.sleep(1.2)
    finally:
        console.resume()
    expect(page.locator("#offline")).to_be_hidden()
    assert not is_enabled(twin)
    assert twin.ros.after(m.REFERENCE, 0.5).points[-1].positions[0] < 0.02


def test_a_real_arm_looks_different_and_asks_before_it_moves(browser, tmp_path):
    with disguised_twin(tmp_path) as (address, ros):
        ros.watch(TRAJECTORY)
        page = open_page(browser, address)
        says(page, "Ready")
        assert page.inner_text("#kind") == "REAL ARM" and page.is_hidden("#twin")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"
        assert all("confirm" in each for each in asked(address, {"do": "enable"}, {"do": "home"}))
        for button, way_out in (("#home", "#cancel"), ("#enable", "#stop")):
            page.click(button)
            says(page, "The real arm will", "#question")
            page.click(way_out)
            expect(page.locator("#confirm")).to_be_hidden()
        ros.spin(0.5)
        assert ros.heard[TRAJECTORY] == []
        page.click("#enable")
        page.click("#confirmed")
        says(page, "Balancing")
        page.context.close()


def test_a_trial_runs_and_its_report_opens(page):
    enable(page)
    page.uncheck("#entrants [value=pid]")
    page.fill("#episodes", "1")
    page.fill("#seconds", "2")
    page.select_option("#reference", "figure8")
    page.click("#start-trial")
    expect(page.locator("button[value=mpc]")).to_be_disabled()
    with page.expect_popup() as opened:
        page.click("#reports a")
    says(opened.value, "In rig, residual drops 0.0 %", ".verdict")


def test_without_opengl_it_runs_on_positions_and_outlives_killed_nodes(browser, tmp_path):
    no_gl = os.environ | {"MUJOCO_GL": "egl", "__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}
    with (
        twin_with_console(tmp_path, "--config", config_file(tmp_path, PATIENT), env=no_gl) as twin,
        client_in(twin.namespace) as ros,
    ):
        assert "runs on positions" in twin.output[0]
        ros.watch(TRAJECTORY)
        page = open_page(browser, twin.address)
        page.wait_for_function("() => document.documentElement.dataset.kind != 'unknown'")
        assert page.text_content("#kind") == "Simulation"
        says(page, "no camera", "#no-camera")
        enable(page)
        twin.node("residual_node").kill()
        says(page, "Not heard any more: residual_node")
        says(page, "Stopped by itself: no controller answers")
        says(page, "residual_node is silent", "#checks .failed")

        spare = NodeSpec("ballplate_control", "residual_node", "residual_node")
        with started(Graph(twin.namespace, [spare], isolated=True)):
            enable(page)
            twin.node("console_node").kill()
            expect(page.locator("#offline")).to_be_visible()
            ros.after(TRAJECTORY, 2)
            ros.until_says("arm_node", "active")
        page.context.close()
