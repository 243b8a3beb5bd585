"""Pools of processes to spread episodes over: this computer's cores, or a Dask cluster."""

import multiprocessing
import multiprocessing.connection
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import cloudpickle

from ballplate_control.errors import UserError
from ballplate_eval.runtime.files import in_main_thread
from ballplate_sim.world import available_cores

CONNECT_TIMEOUT_S = 10


@contextmanager
def local_workers() -> Iterator[tuple[Executor, int]]:
    """A process a core, and how many that is. None outlives the block."""
    context = multiprocessing.get_context("spawn")
    pool = _Local(available_cores(), context, initializer=_follow_parent)
    with ExitStack() as stack:
        # Workers inherit this, and so leave the terminal's signals to this process from the start.
        for each in (signal.SIGINT, signal.SIGHUP) if in_main_thread() else ():
            stack.callback(signal.signal, each, signal.signal(each, signal.SIG_IGN))
        # They would run the user's script again, which need have no guard against that.
        stack.callback(sys.modules.update, __main__=sys.modules["__main__"])
        sys.modules["__main__"] = ModuleType("__main__")
        # Our matrices are small, and each core has its worker.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        for _ in range(available_cores()):
            pool.submit(int)
    try:
        yield pool, available_cores()
    except BrokenProcessPool:
        raise UserError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        for process in list(pool._processes.values()):
            process.kill()
        # The pool would wait for ever for the rest of a result that a killed worker was sending.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        pool.shutdown()


@contextmanager
def cluster_workers(address: str) -> Iterator[tuple[Executor, int]]:
    """A Dask scheduler's workers, and how many tasks they take. It reruns a lost worker's."""
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            yield _Cluster(client), max(8, sum(client.nthreads().values()))
        except KilledWorker:
            raise UserError("the same episodes killed several workers; see their logs") from None


class _Local(ProcessPoolExecutor):
    """It can send a class that a script or a notebook defines."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        try:
            job = cloudpickle.dumps(partial(fn, *args, **kwargs))
        except (TypeError, pickle.PicklingError) as error:
            raise UserError(f"a controller cannot be sent to a worker process: {error}") from None
        return super().submit(_run, job)


def _run(job: bytes) -> Any:
    return pickle.loads(job)()


class _Cluster(Executor):
    """Dask's own executor takes a result for an error if its worker dies just after sending it."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task, outcome = self._client.submit(fn, *args, pure=False, **kwargs), Future[Any]()

        def relay() -> None:
            try:
                outcome.set_result(task.result())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=relay, daemon=True).start()
        return outcome


def _follow_parent() -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
