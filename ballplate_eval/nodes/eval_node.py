"""``eval_node``: announces each batch of a benchmark, records it and scores it."""

import json
import sys
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import String

from ballplate_control.arrays import limit_norm
from ballplate_control.controllers.user_class import ControllerError
from ballplate_control.episode import Episode
from ballplate_control.errors import INTERRUPTED, UserError
from ballplate_control.nodes.common import messages as m
from ballplate_control.nodes.common.base import BaseNode
from ballplate_control.nodes.common.running import run_node
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import References
from ballplate_eval.api.runs import Run, conclude, shown
from ballplate_eval.benchmark.own_metrics import load_metrics
from ballplate_eval.benchmark.plan import Batch, make_plan
from ballplate_eval.benchmark.request import Request, split
from ballplate_eval.benchmark.results import Results, new_folder
from ballplate_eval.benchmark.run import run_plan
from ballplate_eval.benchmark.run_folder import cell_name
from ballplate_eval.benchmark.simulating import simulate
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.nodes.batch_recorder import BatchRecorder
from ballplate_eval.runtime.watchdog import STALL_S, START_S, Watchdog
from ballplate_sim.domains import BatchDomain

#: How long a probe waits for its answers before the next is sent.
PROBE_S = 0.25
SLEEP_S = 0.02
#: Each cell of a batch has an open bag.
MAX_CELLS = 64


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
        self._reports = self.option("report", True, "Whether to write and print the report.")
        self._plan, self._controllers = make_plan(self._request)
        self._metrics = load_metrics(self._request.metrics)
        self._watchdog, self._recorder = Watchdog(peers), BatchRecorder(self, self._plan)
        self._next_stamp_ns, self._probed = 10**9, ""
        self._error: ControllerError | None = None
        self._announcers = {each: self.publisher(each) for each in (m.EPISODE_DOMAIN, m.EPISODE)}
        self._recorded = self.publisher(m.EPISODE_RECORDED)
        self.subscribe(m.DIAGNOSTICS, self._on_health, polled=True)
        self.subscribe(m.EPISODE_ERROR, self._on_error, polled=True)

    def run(self, executor: SingleThreadedExecutor) -> None:
        """Run the whole plan."""
        self._executor = executor
        out = new_folder(self._request.out)
        self._results = Results(out, self._plan, self._controllers, graph=True)
        try:
            run_plan(self._results, self._run_batch, MAX_CELLS * self._plan.options.episodes)
        except Interrupted:
            print(f"Stopped. The finished cells are in {self._results.path}", file=sys.stderr)
            sys.exit(INTERRUPTED)
        finally:
            self._recorder.close_bags()
        if self._reports:
            shown(lambda: conclude(Run(self._results), self._metrics))

    def _run_batch(self, batch: Batch) -> Trace:
        config, chosen = self._plan.config, self._controllers.get(batch.controller)
        plain = chosen and chosen.is_built_in and self._plan.options.sensing == "position"
        if chosen and plain and batch.example:  # the same to the bit, without a tick's hops
            return simulate(batch, config, chosen)
        if self._probed != batch.controller:
            self._recorder.close_bags()  # a failed controller may have left some open
            self._probe(batch.controller)
        episode = self._begin(batch, config.episode.ticks)
        if not self._wait(episode, STALL_S + 2):
            raise ControllerError(batch.controller, "stalled: no tilt/command came")
        # A cell is finished only once its bag is.
        self._recorder.close_bags(
            but_last=not batch.example and batch.seeds[-1] != self._plan.seeds[-1]
        )
        references = References(find_shape(batch.reference, config.plate), batch.seeds)
        times = np.arange(episode.ticks) * config.control.dt
        reference = references.preview(np.zeros(len(batch.draws)), times).position
        trace = Trace(reference=reference.swapaxes(0, 1), **self._recorder.signals)
        trace.command = limit_norm(trace.command, config.control.tilt_limit_rad)
        return trace

    def _probe(self, controller: str) -> None:
        """Send two-tick episodes until one comes back whole: then every link is known to work."""
        deadline, timeout_s = self._watchdog.now_s + START_S, PROBE_S
        while self._probed != controller:
            if self._wait(self._begin(self._plan.example(controller), ticks=2), timeout_s):
                self._probed = controller
            elif self._watchdog.now_s > deadline:
                silent = ", ".join(
                    topic.name for topic, count in self._recorder.received.items() if count < 2
                )
                raise ControllerError(controller, f"did not start: no answer on {silent}")
            elif self._watchdog.all_started:
                timeout_s = min(2 * timeout_s, STALL_S)  # all are up, so one of them is slow

    def _begin(self, batch: Batch, ticks: int) -> Episode:
        start_ns = self._next_stamp_ns
        episode, domain = self._describe(batch, ticks, start_ns)
        self._next_stamp_ns += ticks * episode.tick_ns
        self._recorder.begin(episode)
        for name, lanes in () if batch.example else batch.cells():
            path = self._results.bag_path(name, batch.controller)
            self._recorder.record(path, lanes, *self._describe(batch.part(lanes), ticks, start_ns))
        for topic, values in ((m.EPISODE_DOMAIN, domain), (m.EPISODE, episode)):
            self._announcers[topic].publish(String(data=values.model_dump_json()))
        return episode

    def _describe(self, batch: Batch, ticks: int, start_ns: int) -> tuple[Episode, BatchDomain]:
        config, (first, *others) = self._plan.config, dict.fromkeys(batch.domains)
        tick_ns = round(1e9 * config.control.dt)
        episode = Episode(
            epoch=f"epoch_{start_ns // tick_ns}",
            cell=cell_name(first, batch.controller),
            controller=batch.controller,
            reference=batch.reference,
            seeds=batch.seeds,
            domains=list(batch.domains) if others else [],
            ticks=ticks,
            start_ns=start_ns,
            tick_ns=tick_ns,
        )
        return episode, BatchDomain(
            epoch=episode.epoch,
            domain=config.domains[first],
            others={name: config.domains[name] for name in others},
            threads=self._plan.options.threads,
        )

    def _wait(self, episode: Episode, timeout_s: float) -> bool:
        """Whether the batch came in whole, with no pause longer than ``timeout_s``."""
        ticks, progress_s = 0, self._watchdog.now_s
        while ticks < episode.ticks:
            self._read()
            self._check(episode)
            if min(self._recorder.received.values()) > ticks:
                ticks, progress_s = min(self._recorder.received.values()), self._watchdog.now_s
                stamp = episode.start_ns + ticks * episode.tick_ns
                self._recorded.publish(m.make_header(stamp, episode.epoch))
            elif self._watchdog.now_s - progress_s > timeout_s:
                return False
        return True

    def _read(self) -> None:
        began = time.monotonic()
        self.sleep(self._executor, SLEEP_S)
        self._watchdog.advance(time.monotonic() - began)

    def _check(self, episode: Episode) -> None:
        if self.stopping:
            raise Interrupted
        if self._error and self._error.args[0] == episode.controller:
            raise self._error
        if stalled := self._watchdog.stalled():
            raise UserError(f"{', '.join(stalled)} stalled: it no longer reports its health")

    def _on_health(self, report: DiagnosticArray, _: m.Info) -> None:
        for status in report.status:
            self._watchdog.hear(status.name)

    def _on_error(self, message: String, _: m.Info) -> None:
        self._error = ControllerError(*json.loads(message.data))


def main() -> None:
    """Run the node."""
    run_node(EvalNode)
