"""Reading the episodes in a bag: a benchmark's cell, or a run on the rig or its twin."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import Reader

from ballplate_control.arrays import Array
from ballplate_control.episode import RUN_PREFIX, Episode
from ballplate_control.errors import UserError
from ballplate_control.settings import read_yaml
from ballplate_eval.bags.journal import recover
from ballplate_eval.bags.storage import PREFIX, reading, typestore
from ballplate_eval.benchmark.metrics import Trace
from ballplate_eval.config import Config
from ballplate_sim.domains import BatchDomain

_SIGNALS = ("ball/state", "ball/truth", "plate/state", "reference", "tilt/command")


@dataclass
class Signal:
    """A topic's pairs over time."""

    stamps: list[int] = field(default_factory=list)
    values: list[bytes] = field(default_factory=list)

    def add(self, stamp_ns: int, values: Array) -> None:
        """Append a message's numbers."""
        self.stamps.append(stamp_ns)
        self.values.append(values.tobytes())

    def array(self) -> Array:
        """``(messages, lanes, 2)``."""
        return np.frombuffer(b"".join(self.values)).reshape(len(self.stamps), -1, 2)

    def at(self, stamps: np.ndarray) -> Array:
        """The values at these stamps: exact where a message has one, else interpolated."""
        own, values = np.array(self.stamps), self.array()
        after = np.searchsorted(own, stamps).clip(0, len(own) - 1)
        before = np.where(own[after] > stamps, (after - 1).clip(0), after)
        fraction = (stamps - own[before]) / np.maximum(own[after] - own[before], 1)
        return values[before] + fraction.clip(0, 1)[:, None, None] * (
            values[after] - values[before]
        )


@dataclass(frozen=True)
class Segment:
    """One epoch: a batch of a benchmark, or the time for which the arm was enabled."""

    #: Whether it is a benchmark's. If not, its one seed only counts the enablings.
    seeded: bool
    seeds: list[int]
    #: Seconds from its first tick.
    times: Array
    #: The ball is the true one if ``truth`` is set, and else the estimate.
    trace: Trace
    truth: bool
    measured: Array
    command: Array
    pushed: bool


def read_bag(path: Path) -> tuple[Config, list[Segment]]:
    """The settings that a bag was recorded with, and its segments."""
    recover(path)
    if not (path / "metadata.yaml").exists():
        raise UserError(f"{path} is not a bag: it holds no metadata.yaml")
    epochs: dict[str, dict[str, Signal]] = defaultdict(lambda: defaultdict(Signal))
    texts: dict[str, list[str]] = defaultdict(list)
    with reading(path), Reader(path) as reader:
        config = _config(path)
        wanted = [PREFIX + name for name in (*_SIGNALS, "episode", "episode/domain")]
        connections = [each for each in reader.connections if each.topic in wanted]
        for connection, _, data in reader.messages(connections):
            message = typestore().deserialize_cdr(data, connection.msgtype)
            _sort(connection.topic.removeprefix(PREFIX), message, epochs, texts)
    batches = {each.epoch: each for each in map(Episode.model_validate_json, texts["episode"])}
    pushed = any(
        BatchDomain.model_validate_json(text).domain.push_m_s[1] for text in texts["episode/domain"]
    )
    whole = {
        epoch: signals
        for epoch, signals in epochs.items()
        if signals.keys() >= {"ball/state", "reference", "plate/state", "tilt/command"}
        and (
            epoch.startswith(RUN_PREFIX)
            or (epoch in batches and _is_whole(signals, batches[epoch]))
        )
    }
    if not whole:
        raise UserError(
            f"{path} holds no episode: the arm was never enabled, or the run was cut off"
        )
    return config, [
        _segment(signals, epochs[""], batches[epoch].seeds if epoch in batches else [index], pushed)
        for index, (epoch, signals) in enumerate(whole.items())
    ]


def _config(path: Path) -> Config:
    notes = read_yaml(path / "metadata.yaml")["rosbag2_bagfile_information"].get("custom_data")
    if "config" not in (notes or {}):
        raise UserError(f"{path} was not recorded by ballplate")
    return Config.model_validate(json.loads(notes["config"]))


def _sort(
    topic: str, message: Any, epochs: dict[str, dict[str, Signal]], texts: dict[str, list[str]]
) -> None:
    if topic not in _SIGNALS:
        texts[topic].append(message.data)
        return
    header = message.header
    signals, stamp = epochs[header.frame_id], header.stamp.sec * 10**9 + header.stamp.nanosec
    signals[topic].add(
        stamp, message.points[0].positions if topic == "reference" else message.position
    )
    if topic == "ball/state":
        signals["measured"].add(stamp, message.effort)


def _is_whole(signals: dict[str, Signal], batch: Episode) -> bool:
    return all(len(signals[name].stamps) == batch.ticks for name in _SIGNALS)


def _segment(
    signals: dict[str, Signal], twin: dict[str, Signal], seeds: list[int], pushed: bool
) -> Segment:
    """``twin`` holds what has no epoch: the twin's truth."""
    stamps = np.array(signals["ball/state"].stamps)
    truth = signals.get("ball/truth") or twin.get("ball/truth")
    ball = (truth or signals["ball/state"]).at(stamps)
    trace = Trace(ball, signals["reference"].at(stamps), signals["plate/state"].at(stamps))
    measured, command = signals["measured"].array(), signals["tilt/command"].at(stamps)
    return Segment(
        "ball/truth" in signals,
        seeds,
        (stamps - stamps[0]) * 1e-9,
        trace,
        bool(truth),
        measured,
        command,
        pushed,
    )
