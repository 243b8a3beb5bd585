"""The rig's nodes against the twin, in real time: error, latency, setpoint and memory.

    python benchmarks/twin.py --seconds 300 --shape circle scale:=1 [more launch arguments]

Latency runs from the estimator's receipt of an image (the tick's stamp) to the DDS source
timestamp of the joint trajectory that answers it. Both are read from the run's bag. So are the
trajectories that a model of the stock controller is given again, to find its setpoint's jumps.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from rosbags.rosbag2 import Reader

from ballplate_control.arm.driver_state import JOINTS
from ballplate_eval.bags.storage import typestore
from ballplate_eval.score.scoring import score_bag
from ballplate_sim.twin.driver_model import Driver, Pendant

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from live import HOME, running_twin


def latencies_ms(bag):
    sent, stamps, commands = [], [], []
    with Reader(bag) as reader:
        wanted = [c for c in reader.connections if c.topic.endswith(("command", "trajectory"))]
        for connection, time_ns, data in reader.messages(wanted):
            if connection.topic.endswith("trajectory"):
                sent.append(time_ns)
                continue
            header = typestore().deserialize_cdr(data, connection.msgtype).header
            if header.frame_id.startswith("run_"):
                commands.append(time_ns)
                stamps.append(header.stamp.sec * 10**9 + header.stamp.nanosec)
    sent = np.sort(sent)
    answers, stamps = np.searchsorted(sent, commands)[5:], np.array(stamps[5:])
    answered = answers < len(sent)
    return (sent[answers[answered]] - stamps[answered]) / 1e6


def jumps_rad(bag, slider):
    """The setpoint's step at each new trajectory."""
    driver, jumps, clock = Driver(JOINTS, HOME, {"lag_s": 0.15}), [], None
    driver.pendant = Pendant(speed_slider=slider)
    with Reader(bag) as reader:
        wanted = [c for c in reader.connections if c.topic.endswith("trajectory")]
        for connection, time_ns, data in reader.messages(wanted):
            for _ in range(time_ns // 2_000_000 - clock - 1 if clock else 0):
                driver.update()
            clock = time_ns // 2_000_000
            assert not driver.receive(typestore().deserialize_cdr(data, connection.msgtype))
            driver.update()
            jumps.append(driver.jump_rad)
    return jumps


def memory_mb(processes):
    return {name: psutil.Process(p.pid).memory_info().rss / 1e6 for name, p in processes.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--shape", default="circle")
    parser.add_argument("--out", type=Path, help="keep the bag in this folder")
    parser.add_argument("--busy", action="store_true", help="keep one core busy meanwhile")
    parser.add_argument("arguments", nargs="*", help="of twin.launch.py, as name:=value")
    options = parser.parse_args()
    arguments = dict(each.split(":=") for each in options.arguments)
    with tempfile.TemporaryDirectory() as scratch:
        bags = options.out or Path(scratch)
        with running_twin(bags, **arguments) as twin:
            twin.set("reference_node", shape=options.shape)
            twin.enable()
            twin.stop_listening()
            spin = (
                f"import time\nend = time.time() + {options.seconds}\nwhile time.time() < end: pass"
            )
            busy = subprocess.Popen([sys.executable, "-c", spin if options.busy else ""])
            time.sleep(options.seconds / 5)
            early = memory_mb(twin.processes)
            time.sleep(options.seconds * 4 / 5)
            growth = {
                name: round(mb - early[name], 1) for name, mb in memory_mb(twin.processes).items()
            }
        busy.wait()
        bag = max(bags.glob("rig-*"))
        (row,), _ = score_bag(bag, Path(scratch) / "score")
        jumps = np.percentile(jumps_rad(bag, float(arguments.get("speed_slider", 100))), [99, 100])
        latency = np.percentile(latencies_ms(bag), [50, 99, 100]).round(1).tolist()
    result = {"shape": options.shape, **arguments, **row, "latency_ms_50_99_100": latency}
    result["jump_rad_99_100"] = jumps.round(4).tolist()
    print(json.dumps(result | {"growth_mb_after_first_fifth": growth}))


if __name__ == "__main__":
    main()
