"""The rig's nodes against the twin, in real time: error, latency and memory.

    python benchmarks/twin.py --seconds 300 --shape circle scale:=1 [more launch arguments]

Latency runs from the estimator's receipt of an image (the tick's stamp) to the DDS source
timestamp of the joint trajectory that answers it. Both are read from the run's bag.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from rosbags.rosbag2 import Reader

from ballplate_eval.bags.scoring import score_bag
from ballplate_eval.bags.storage import typestore

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from live import running_twin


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


def memory_mb(processes):
    return {name: psutil.Process(p.pid).memory_info().rss / 1e6 for name, p in processes.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--shape", default="circle")
    parser.add_argument("--out", type=Path, help="keep the bag in this folder")
    parser.add_argument("arguments", nargs="*", help="of twin.launch.py, as name:=value")
    options = parser.parse_args()
    arguments = dict(each.split(":=") for each in options.arguments)
    with tempfile.TemporaryDirectory() as scratch:
        bags = options.out or Path(scratch)
        with running_twin(bags, **arguments) as twin:
            twin.set("reference_node", shape=options.shape)
            twin.enable()
            twin.stop_listening()
            time.sleep(options.seconds / 5)
            early = memory_mb(twin.processes)
            time.sleep(options.seconds * 4 / 5)
            growth = {
                name: round(mb - early[name], 1) for name, mb in memory_mb(twin.processes).items()
            }
        bag = max(bags.glob("rig-*"))
        (row,) = score_bag(bag, Path(scratch) / "score")
        latency = np.percentile(latencies_ms(bag), [50, 99, 100]).round(1).tolist()
    result = {"shape": options.shape, **arguments, **row, "latency_ms_50_99_100": latency}
    print(json.dumps(result | {"growth_mb_after_first_fifth": growth}))


if __name__ == "__main__":
    main()
