"""The console on the twin, through pixels. Prints the figures of docs/console.md.

python benchmarks/console.py [start] [latency] [stop] [faults] [memory]
"""

import asyncio
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import numpy as np
from rosbags.rosbag2 import Reader
from twin import latencies_ms

from ballplate_eval.bags.storage import typestore
from ballplate_eval.score.scoring import score_bag

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from browser import chromium, open_page, says, twin_with_console
from live import running_twin

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
SECONDS = 30


@contextmanager
def circling(folder):
    with chromium() as browser, twin_with_console(folder) as twin:
        page = open_page(browser, twin.address)
        says(page, "Ready")
        page.click("[value=circle]")
        page.click("#enable")
        says(page, "Balancing")
        yield twin, page


def figures(folder):
    bag = max(Path(folder).glob("rig-*"))
    rows, _ = score_bag(bag, bag / "score")
    median, worst = np.percentile(latencies_ms(bag), [50, 99])
    return f"latency {median:.2f} ms, 99th percentile {worst:.1f} ms; settled {1000 * rows[-1]['settled_rmse_m']:.2f} mm"


def start():
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for _ in range(3):
            began = time.monotonic()
            with twin_with_console(folder) as twin:
                page = open_page(browser, twin.address)
                shown = time.monotonic() - began
                says(page, "Ready")
                print(f"page after {shown:.1f} s, ready after {time.monotonic() - began:.1f} s")
                page.close()


def latency():
    for _ in range(2):
        with tempfile.TemporaryDirectory() as folder:
            with running_twin(folder, scale="1") as twin:
                twin.set("reference_node", shape="circle")
                twin.enable()
                twin.stop_listening()
                time.sleep(SECONDS)
            print("no console:", figures(folder), flush=True)
        with tempfile.TemporaryDirectory() as folder:
            with circling(folder) as (_, page):
                first = int(page.get_attribute("#plate", "data-frames"))
                time.sleep(SECONDS)
                rate = (int(page.get_attribute("#plate", "data-frames")) - first) / SECONDS
            print(f"page open, {rate:.1f} frames a second:", figures(folder), flush=True)


def stop():
    """From the key's event in the page to the first plate/state in which the arm is disabled."""
    with tempfile.TemporaryDirectory() as folder:
        with circling(folder) as (_, page):
            page.evaluate(
                "addEventListener('keydown', (e) => (window.pressed ??= []).push(performance.timeOrigin + e.timeStamp), true)"
            )
            for _ in range(15):
                time.sleep(0.7)
                page.keyboard.press("Space")
                says(page, "Ready")
                page.click("#enable")
                says(page, "Balancing")
            pressed = np.array(page.evaluate("pressed"))
        with Reader(max(Path(folder).glob("rig-*"))) as bag:
            wanted = [each for each in bag.connections if each.topic.endswith("plate/state")]
            idle = [
                t / 1e6
                for c, t, data in bag.messages(wanted)
                if typestore().deserialize_cdr(data, c.msgtype).header.frame_id == "idle"
            ]
    delays = np.array(idle)[np.searchsorted(idle, pressed)] - pressed
    print(f"Stop: median {np.median(delays):.0f} ms, worst {delays.max():.0f} ms")


def faults():
    """The longest gap between joint commands while the console is frozen, and then killed."""
    with tempfile.TemporaryDirectory() as folder:
        with circling(folder) as (twin, _):
            time.sleep(3)
            began = time.time_ns()
            twin.node("console_node").suspend()
            time.sleep(25)
            twin.node("console_node").kill()
            time.sleep(25)
            ended = time.time_ns()
        with Reader(max(Path(folder).glob("rig-*"))) as bag:
            wanted = [each for each in bag.connections if each.topic.endswith("trajectory")]
            times = [began, *(t for _, t, _ in bag.messages(wanted, began, ended)), ended]
        print(f"longest gap {np.diff(times).max() / 1e6:.0f} ms;", figures(folder))


def memory():
    """A page's socket, opened anew each minute."""

    async def watch(twin):
        async with aiohttp.ClientSession() as session:
            for minute in range(1, 31):
                async with session.ws_connect(twin.address.replace("/?", "/socket?")) as socket:
                    end, asked = time.monotonic() + 60, 0.0
                    while time.monotonic() < end:
                        message = await socket.receive()
                        if (
                            message.type is aiohttp.WSMsgType.TEXT
                            and (now := message.json().get("now", 0)) > asked + 10
                        ):
                            asked = now
                            await socket.send_json({"do": "enable", "seen": now})
                            await socket.send_json(
                                {
                                    "do": "follow",
                                    "shape": "circle",
                                    "size_m": 0.05 + now % 0.05,
                                    "speed_m_s": 0.08,
                                    "seen": now,
                                }
                            )
                status = (
                    Path(f"/proc/{twin.node('console_node').pid}/status").read_text().splitlines()
                )
                print(
                    minute,
                    *(
                        " ".join(line.split())
                        for line in status
                        if line.startswith(("RssAnon", "VmData"))
                    ),
                    flush=True,
                )

    with tempfile.TemporaryDirectory() as folder, twin_with_console(folder) as twin:
        asyncio.run(watch(twin))


if __name__ == "__main__":
    for part in (start, latency, stop, faults, memory):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
