"""Reading the episodes in a bag: a benchmark's cell, or a run on the rig or its twin."""

import json
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError
from rosbags.rosbag2 import Reader

from ballplate_control.arrays import Array
from ballplate_control.episode import RUN_PREFIX, Change, Episode, Labels
from ballplate_control.errors import Malformed, UserError
from ballplate_control.message_values import BALL, TILT, picker, resampled_reference, seconds
from ballplate_control.yaml_files import read_yaml
from ballplate_eval.bags.journal import recover
from ballplate_eval.bags.storage import PREFIX, reading, typestore
from ballplate_eval.benchmark.trace import Trace
from ballplate_eval.config import Config
from ballplate_sim.domains import BatchDomain

_SIGNALS = ("ball/state", "ball/truth", "plate/state", "reference", "tilt/command")


@dataclass
class Signal:
    """A topic's pairs over time."""

    stamps: list[int] = field(default_factory=list)
    values: list[bytes] = field(default_factory=list)

    def add(self, stamp_ns: int, values: ArrayLike) -> None:
        """Add a message's numbers. Of two with one stamp, the first stays."""
        index = bisect_left(self.stamps, stamp_ns)
        if self.stamps[index : index + 1] != [stamp_ns]:
            self.stamps.insert(index, stamp_ns)
            self.values.insert(index, np.asarray(values, np.float64).tobytes())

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
    pushed: bool
    #: On a rig: what was announced to run, each from its time on.
    changes: list[tuple[float, Labels]]


def read_bag(path: Path) -> tuple[Config, list[Segment]]:
    """The settings that a bag was recorded with, and its segments."""
    recover(path)
    if not (path / "metadata.yaml").exists():
        raise UserError(f"{path} is not a bag: it holds no metadata.yaml")
    epochs: dict[str, dict[str, Signal]] = defaultdict(lambda: defaultdict(Signal))
    texts: dict[str, list[str]] = defaultdict(list)
    with reading(path), Reader(path) as reader:
        config = _config(path)
        wanted = [PREFIX + name for name in (*_SIGNALS, "episode", "episode/domain", "running")]
        connections = [each for each in reader.connections if each.topic in wanted]
        seeded = any(each.topic == PREFIX + "episode" for each in connections)
        for connection, _, data in reader.messages(connections):
            message: Any = typestore().deserialize_cdr(data, connection.msgtype)
            if (topic := connection.topic.removeprefix(PREFIX)) not in _SIGNALS:
                texts[topic].append(message.data)
                continue
            with suppress(Malformed):  # the nodes ignored it too
                _add(topic, message, epochs[message.header.frame_id], config, seeded)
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
    changes = defaultdict(list)
    for text in texts["running"]:
        with suppress(ValidationError):
            change = Change.model_validate_json(text)
            changes[change.epoch].append(change)
    return config, [
        _segment(
            signals, epochs[""], batches[epoch].seeds if seeded else [index], pushed, changes[epoch]
        )
        for index, (epoch, signals) in enumerate(whole.items())
    ]


def _config(path: Path) -> Config:
    notes = read_yaml(path / "metadata.yaml")["rosbag2_bagfile_information"].get("custom_data")
    if "config" not in (notes or {}):
        raise UserError(f"{path} was not recorded by ballplate")
    return Config.model_validate(json.loads(notes["config"]))


def _add(topic: str, message: Any, signals: dict[str, Signal], rig: Config, seeded: bool) -> None:
    """A benchmark's messages are its own. A rig's are checked."""
    if topic == "reference":
        fields = {topic: message.points[0].positions if seeded else _target(message, rig)}
    else:
        fields = {topic: message.position} | (
            {"measured": message.effort, "velocity": _or_nan(message.velocity, message.position)}
            if topic == "ball/state"
            else {}
        )
        if not seeded:
            is_ball = topic.startswith("ball/")
            pick = picker(message.name, BALL if is_ball else TILT, may_be_nan=is_ball)
            fields = {name: pick(name, values) for name, values in fields.items()}
    stamp = message.header.stamp
    for name, values in fields.items():
        signals[name].add(stamp.sec * 10**9 + stamp.nanosec, values)


def _or_nan(values: Array, like: Array) -> Array:
    return values if len(values) else np.full(len(like), np.nan)


def _target(reference: Any, rig: Config) -> Any:
    first = reference.points[:1]
    if first and seconds(first[0].time_from_start) == 0:
        return picker(reference.joint_names, BALL, may_be_nan=False)("", first[0].positions)
    preview = resampled_reference(reference, rig.plate.size_m)
    return preview.position[0, 0] if preview else first[0].positions


def _is_whole(signals: dict[str, Signal], batch: Episode) -> bool:
    return all(len(signals[name].stamps) == batch.ticks for name in _SIGNALS)


def _segment(
    signals: dict[str, Signal],
    twin: dict[str, Signal],
    seeds: list[int],
    pushed: bool,
    changes: list[Change],
) -> Segment:
    """``twin`` holds what has no epoch: the twin's truth."""
    stamps = np.array(signals["ball/state"].stamps)
    truth = signals.get("ball/truth") or twin.get("ball/truth")
    ball = (truth or signals["ball/state"]).at(stamps)
    others = ("reference", "plate/state", "measured", "ball/state", "velocity", "tilt/command")
    trace = Trace(ball, *(signals[name].at(stamps) for name in others))
    return Segment(
        "ball/truth" in signals,
        seeds,
        (stamps - stamps[0]) * 1e-9,
        trace,
        bool(truth),
        pushed,
        [((each.stamp_ns - stamps[0]) * 1e-9, each.labels) for each in changes],
    )
