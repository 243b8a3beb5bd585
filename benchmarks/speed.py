"""How fast the benchmark and the sweep run, start-up included. Use a quiet machine.

python benchmarks/speed.py [benchmark] [memory] [cluster]
"""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from measure import ballplate

from ballplate_control.rig import Rig
from ballplate_eval import open_run
from ballplate_sim.domains import DOMAINS, draw
from ballplate_sim.world import World

SWEEP = ("sweep", "gravity_scale=0.3:2.1:10", "delay_s=0:0.3:10", "--episodes", 100)


def report(name, out, *arguments):
    cost = ballplate("benchmark", "--out", out, *arguments)
    rows = open_run(out).episodes.to_dict("records")
    nominal, survived = 20 * len(rows), sum(row["steps"] for row in rows) / 30
    print(
        f"{name}: {cost}; {nominal / cost.seconds:.0f}x real time ({survived / cost.seconds:.0f}x without dropped ticks)"
    )


def benchmark(folder):
    report("without the graph", folder / "a")
    report("300 episodes a cell", folder / "e", "--episodes", 300)
    report("camera", folder / "f", "--sensing", "camera", "--domains", "lab", "--episodes", 3)
    report("graph", folder / "b", "--graph")
    print(f"bags: {sum(each.stat().st_size for each in folder.glob('b/bags/*/*')) / 1e6:.0f} MB")
    report("one process, --lanes 1, 3 episodes a cell", folder / "c", "--lanes", 1, "--episodes", 3)
    report(
        "graph, --lanes 1, 1 episode a cell", folder / "d", "--graph", "--lanes", 1, "--episodes", 1
    )
    world = World(Rig(), 270)
    for lane in range(270):
        world.reset(lane, draw(DOMAINS["standard"], lane))
    world.step(np.tile(world.kinematics.home, (270, 4, 1)))
    start, lanes = time.perf_counter(), np.arange(270)
    for _ in range(300):
        world._integrate(lanes)
    print(f"bare MuJoCo, 270 lanes: {270 * 10 / (time.perf_counter() - start):.0f}x real time")


def memory(folder):
    for episodes in (540, 2700):
        chosen = ("--domains", "standard", "--controllers", "pid", "--episodes", episodes)
        report(f"one process, {episodes} episodes", folder / f"a{episodes}", *chosen)
        report(f"graph, {episodes} episodes", folder / f"b{episodes}", "--graph", *chosen)


@contextmanager
def two_workers():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=0, processes=True, host="127.0.0.1", dashboard_address=None
    ) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += [
            "--host=127.0.0.1",
            "--nthreads=1",
            "--no-nanny",
            "--dashboard-address=127.0.0.1:0",
        ]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            while len(scheduler.scheduler.workers) < 2:
                time.sleep(0.1)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()


def cluster(folder):
    local = ballplate(*SWEEP, "--out", folder / "local")
    print(f"20,000 episodes, local: {local}", flush=True)
    with two_workers() as (address, workers):
        for name in ("two workers", "one worker killed midway"):
            if "killed" in name:
                threading.Timer(local.seconds / 2, workers[0].kill).start()
            cost = ballplate(*SWEEP, "--out", folder / name, "--scheduler", address)
            same = (
                len({(folder / each / "episodes.csv").read_bytes() for each in (name, "local")})
                == 1
            )
            print(
                f"{name}: {cost.seconds:.1f} s, {cost.seconds / local.seconds:.2f}x; identical: {same}",
                flush=True,
            )


if __name__ == "__main__":
    for part in (benchmark, memory, cluster):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
