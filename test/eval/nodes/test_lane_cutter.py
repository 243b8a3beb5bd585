from contextlib import suppress

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.serde import SerdeError

from ballplate_control.episode import Episode
from ballplate_control.nodes.common import messages as m
from ballplate_control.tick import Preview
from ballplate_eval.bags.storage import typestore
from ballplate_eval.nodes.lane_cutter import LaneCutter

DOMAINS, SEEDS = ["a", "a", "größer/x", "c", "c", "c"], [99, 100, 7, 1, 2, 3]


def episode(lanes, domains=()):
    fixed = dict.fromkeys(("epoch", "cell", "controller", "reference"), "")
    return Episode(**fixed, seeds=SEEDS[lanes], domains=domains, ticks=3, start_ns=0, tick_ns=1)


def messages(batch, header, values):
    ball = dict(zip(("position", "velocity", "effort"), values[:, :, 0], strict=True))
    return {
        m.BALL_STATE: m.joint_state(header, batch.names(m.BALL), **ball),
        m.TILT_COMMAND: m.joint_state(header, batch.names(m.TILT), position=values[0, :, 1]),
        m.REFERENCE: m.trajectory(header, batch.names(m.BALL), Preview(*values)),
    }


def as_received(topic, message):
    """rclpy's own buffer is longer than the message."""
    data = serialize_message(message)
    for end in range(len(data), 0, -1):
        with suppress(SerdeError):
            typestore().deserialize_cdr(data[:end], topic.type_name)
            return data[:end]
    raise AssertionError("no part of it is a message")


@pytest.mark.parametrize("lanes", [slice(0, 2), slice(2, 3), slice(3, 6)])
@pytest.mark.parametrize("epoch", ["epoch_1", "epoch_12345"])
def test_a_cut_message_is_the_one_that_those_lanes_alone_would_send(lanes, epoch):
    cutter, random = LaneCutter(lanes, episode(lanes)), np.random.default_rng(0)
    for tick in range(3):
        header, values = m.make_header(tick * 700_000_001, epoch), random.normal(size=(3, 6, 7, 2))
        expected = messages(episode(lanes), header, values[:, lanes])
        for topic, whole in messages(episode(slice(None), DOMAINS), header, values).items():
            read = typestore().deserialize_cdr
            cut = cutter.cut(topic, as_received(topic, whole))
            assert read(cut, topic.type_name).header.frame_id == epoch
            assert deserialize_message(cut, topic.type) == expected[topic]
