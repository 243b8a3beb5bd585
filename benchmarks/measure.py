"""Running a command as a user would, and taking its time and memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
import psutil


@dataclass
class Cost:
    seconds: float
    #: The peak of the resident memory of all its processes together. Shared pages count each time.
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(*command):
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(
                    peak, sum(each.memory_info().rss for each in [root, *root.children(True)])
                )
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(0.25, 0.02 + (time.perf_counter() - start) / 10))
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()}")
    return Cost(seconds, peak / 1e6)


def ballplate(*arguments):
    return timed(sys.executable, "-m", "ballplate_eval.cli", *arguments)


def summary_of(folder):
    return pd.read_csv(folder / "summary.csv").to_dict("records")
