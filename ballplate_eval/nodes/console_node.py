"""``console_node``: a page in the browser, to watch and to operate a rig or its twin."""

import asyncio
import os
import webbrowser

from rclpy.executors import SingleThreadedExecutor

from ballplate_control.errors import unknown
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.frames import allow_large_messages
from ballplate_control.nodes.common.running import run_node
from ballplate_control.paths import user_path
from ballplate_eval.console.camera_view import CameraView
from ballplate_eval.console.operating import Operator
from ballplate_eval.console.server import Server
from ballplate_eval.console.trial_job import TrialJob
from ballplate_eval.console.watching import Watch
from ballplate_eval.nodes.console_link import ConsoleLink

_IMAGES = {"camera": m.IMAGE, "compressed": m.COMPRESSED_IMAGE, "position": None}


class ConsoleNode(BaseNode):
    """Prints its address, which holds a new token each time."""

    def __init__(self) -> None:
        super().__init__("console_node")
        self._host = self.option("host", "127.0.0.1", "Where it listens; 0.0.0.0 is everywhere.")
        self._port = self.option("port", 0, "Its port; 0 takes a free one.")
        self._browse = self.option("browse", False, "Whether to open the page in a browser.")
        results = user_path(self.option("bags", "results", "The folder for paths and trials."))
        sensing = self.option("sensing", "camera", "The same as estimator_node's.")
        if sensing not in _IMAGES:
            raise unknown("sensing", sensing, _IMAGES)
        images = _IMAGES[sensing]
        camera = CameraView(self.rig, self.resolve_topic_name(images.name)) if images else None
        self._link = ConsoleLink(self, images)
        self._watch = Watch(self.rig, self._link, camera, TrialJob(results, self.get_namespace()))
        self._watch.awaits_twin = self.option(
            "twin", False, "Whether it was started with the twin."
        )
        self._server = Server(self._watch, Operator(self._watch, results, self.config_path))

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Serve until asked to stop."""
        self._link.executor = executor
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        watch = self._watch
        async with self._server.serving(self._host, self._port) as address:
            print(f"Console: {address}", flush=True)
            if self._browse:
                await watch.aside(webbrowser.open, address)
            os.nice(10)  # a page can wait; a tick cannot
            tasks = [
                asyncio.create_task(each)
                for each in (watch.follow_camera(), watch.follow_parameters())
            ]
            while not self.stopping:
                await asyncio.sleep(self._link.until_idle())
                self._link.poll()
                watch.announce_frame()
                for task in tasks:
                    if task.done():
                        task.result()
            await watch.trial.cancel()


def main() -> None:
    """Run the node."""
    allow_large_messages()
    run_node(ConsoleNode)
