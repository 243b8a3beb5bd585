"""``eval_node``: announces each batch of a benchmark, records it and scores it."""

import json
import sys
import time
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import String

from ballplate_control.controllers import ControllerError
from ballplate_control.episode import Episode, uses_pid
from ballplate_control.errors import INTERRUPTED, UserError
from ballplate_control.nodes import messages as m
from ballplate_control.nodes.base import BaseNode, run_node
from ballplate_control.references import References
from ballplate_control.waypoints import find_shape
from ballplate_eval.bags import BagWriter
from ballplate_eval.benchmark import run_plan
from ballplate_eval.metrics import Trace
from ballplate_eval.plan import Batch, make_plan
from ballplate_eval.request import Request, split
from ballplate_eval.results import Results
from ballplate_eval.run_folder import cell_name
from ballplate_sim.domains import BatchDomain

#: A node that has been silent for this long has stalled. It gets longer to start.
STALL_S, START_S = 6.0, 30.0
#: How long a probe waits for its answers before the next is sent.
PROBE_S = 0.25
NAP_S = 0.02


class Interrupted(Exception):
    """The node was asked to stop."""


class EvalNode(BaseNode):
    """Drives the benchmark from :meth:`run`, and ends when that is done."""

    def __init__(self) -> None:
        super().__init__("eval_node")
        self._request = Request.of(
            **json.loads(self.option("request", "{}", "Arguments, as JSON."))
        )
        peers = split(self.option("peers", "", "The nodes that must stay alive."))
        self._plan, self._policies = make_plan(self._request)
        #: When each node must next be heard, on a clock that stands still while this node does.
        self._due, self._waited_s = dict.fromkeys(peers, START_S), 0.0
        self._next_stamp_ns, self._probed = 10**9, ""
        self._heard: set[str] = set()
        self._episode: Episode | None = None
        self._received: dict[m.Topic, int] = {}
        self._bag: BagWriter | None = None
        self._error: ControllerError | None = None
        self._announce, self._domain = self.publisher(m.EPISODE), self.publisher(m.EPISODE_DOMAIN)
        self._recorded = self.publisher(m.EPISODE_RECORDED)
        for topic in self._topics("residual"):
            self.subscribe(topic, partial(self._on_message, topic), raw=True, polled=True)
        self.subscribe(m.DIAGNOSTICS, self._on_health, polled=True)
        self.subscribe(m.EPISODE_ERROR, self._on_error, polled=True)

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Run the whole plan."""
        self._executor = executor
        self._results = Results(self._request.out, self._plan, self._policies, graph=True)
        try:
            run_plan(self._results, self._run_batch, by_cell=True)
        except Interrupted:
            print(f"Stopped. The finished cells are in {self._results.path}", file=sys.stderr)
            sys.exit(INTERRUPTED)
        finally:
            self._close_bag()
        self._results.finish()

    def _topics(self, controller: str) -> list[m.Topic]:
        """What a tick of this controller is recorded as."""
        topics = [m.BALL_TRUTH, m.PLATE_STATE, m.BALL_STATE, m.REFERENCE, m.TILT_COMMAND]
        topics += [m.BALL_MEASURED] if self._plan.extent.sensing == "position" else []
        return topics + ([m.TILT_PID] if uses_pid(controller) else [])

    def _run_batch(self, batch: Batch) -> Trace:
        if batch.example or self._probed != batch.controller:
            self._close_bag()
        self._probe(batch.controller)
        config = self._plan.config
        if not batch.example:
            self._open_bag(batch)
        episode = self._begin(batch, config.episode.ticks)
        if not self._wait(STALL_S + 2):
            raise ControllerError(batch.controller, "stalled: no tilt/command came")
        references = References([find_shape(batch.reference, config.plate)], batch.seeds)
        times = np.arange(episode.ticks) * config.control.dt
        reference = references.preview(np.zeros(len(batch.draws)), times).position
        ball, tilt = self._positions[m.BALL_TRUTH], self._positions[m.PLATE_STATE]
        return Trace(ball, reference.swapaxes(0, 1), tilt)

    def _probe(self, controller: str) -> None:
        """Send two-tick episodes until one comes back whole: then every link is known to work."""
        deadline, patience_s = self._waited_s + START_S, PROBE_S
        while self._probed != controller:
            self._begin(self._plan.example(controller), ticks=2)
            if self._wait(patience_s):
                self._probed = controller
            elif self._waited_s > deadline:
                silent = ", ".join(
                    topic.name for topic, count in self._received.items() if count < 2
                )
                raise ControllerError(controller, f"did not start: no answer on {silent}")
            elif self._heard >= self._due.keys():
                patience_s = min(2 * patience_s, STALL_S)  # all are up, so one of them is slow

    def _begin(self, batch: Batch, ticks: int) -> Episode:
        tick_ns, start_ns = round(1e9 * self._plan.config.control.dt), self._next_stamp_ns
        self._next_stamp_ns += ticks * tick_ns
        self._episode = episode = Episode(
            epoch=f"epoch_{start_ns // tick_ns}",
            cell=cell_name(batch.domains[0], batch.controller),
            controller=batch.controller,
            reference=batch.reference,
            seeds=batch.seeds,
            ticks=ticks,
            start_ns=start_ns,
            tick_ns=tick_ns,
        )
        self._received = dict.fromkeys(self._topics(batch.controller), 0)
        shape = (ticks, len(batch.draws), 2)
        self._positions = {m.BALL_TRUTH: np.empty(shape), m.PLATE_STATE: np.empty(shape)}
        domain = self._plan.config.domains[batch.domains[0]]
        values = BatchDomain(epoch=episode.epoch, domain=domain, threads=self._plan.extent.threads)
        for publisher, topic, model in (
            (self._domain, m.EPISODE_DOMAIN, values),
            (self._announce, m.EPISODE, episode),
        ):
            message = String(data=model.model_dump_json())
            publisher.publish(message)
            if self._bag:
                self._bag.write(topic.name, start_ns, serialize_message(message))
        return episode

    def _wait(self, patience_s: float) -> bool:
        """Whether the batch came in whole, with no pause longer than ``patience_s``."""
        episode, ticks, progress_s = self._episode, 0, self._waited_s
        assert episode
        while ticks < episode.ticks:
            self._read()
            self._check(episode)
            if min(self._received.values()) > ticks:
                ticks, progress_s = min(self._received.values()), self._waited_s
                stamp = episode.start_ns + ticks * episode.tick_ns
                self._recorded.publish(m.make_header(stamp, episode.epoch))
            elif self._waited_s - progress_s > patience_s:
                return False
        return True

    def _read(self) -> None:
        began = time.monotonic()
        self.nap(self._executor, NAP_S)
        self._waited_s += min(time.monotonic() - began, 0.2)

    def _check(self, episode: Episode) -> None:
        if self.stopping:
            raise Interrupted
        if self._error and self._error.args[0] == episode.controller:
            raise self._error
        if stalled := [name for name, due in self._due.items() if self._waited_s > due]:
            raise UserError(f"{', '.join(stalled)} stalled: it no longer reports its health")

    def _on_message(self, topic: m.Topic, serialized: bytes, _: m.Info) -> None:
        stamp, episode = m.raw_stamp_ns(serialized), self._episode
        # What is left of an abandoned probe, or comes twice, is not this tick's.
        if episode is None or episode.tick_at(stamp) != self._received.get(topic):
            return
        if topic in self._positions:
            message = deserialize_message(serialized, topic.type)
            self._positions[topic][self._received[topic]] = m.pairs(message.position)
        self._received[topic] += 1
        if self._bag:
            self._bag.write(topic.name, stamp, serialized)

    def _on_health(self, report: DiagnosticArray, _: m.Info) -> None:
        for status in report.status:
            if status.name in self._due:
                self._heard.add(status.name)
                self._due[status.name] = self._waited_s + STALL_S

    def _on_error(self, message: String, _: m.Info) -> None:
        self._error = ControllerError(*json.loads(message.data))

    def _open_bag(self, batch: Batch) -> None:
        path = self._results.bag_path(batch.domains[0], batch.controller)
        if not (self._bag and self._bag.path == path):
            self._close_bag()
            topics = [m.EPISODE, m.EPISODE_DOMAIN, *self._topics(batch.controller)]
            notes = {"config": self._plan.config.model_dump_json(exclude={"domains", "training"})}
            self._bag = BagWriter(path, {topic.name: topic.type_name for topic in topics}, notes)

    def _close_bag(self) -> None:
        bag, self._bag = self._bag, None
        if bag:
            bag.close()


def main() -> None:
    """Run the node."""
    run_node(EvalNode)
