"""Footage in a ROS 2 bag, MCAP or SQLite."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader

from ballplate_control.errors import UserError, unknown
from ballplate_control.vision.camera_model import CameraModel
from ballplate_control.vision.images import decode
from ballplate_eval.bags.storage import reading, typestore
from ballplate_eval.footage.source import Footage

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPES = ("sensor_msgs/msg/CameraInfo",)


@contextmanager
def bag_footage(path: Path, topic: str | None, with_camera: bool) -> Iterator[Footage]:
    """The images on ``topic``, or on the only image topic, and the ``camera_info`` beside it."""
    with reading(path):
        reader = AnyReader([path], default_typestore=typestore())
        reader.open()
    with closing(reader):
        topic = _image_topic(path, reader, topic)
        count, seconds = reader.topics[topic].msgcount, reader.duration / 1e9
        camera = _camera(path, reader, topic) if with_camera else None
        with closing(_messages(path, reader, topic)) as messages:
            yield Footage(map(decode, messages), count, (count - 1) / max(seconds, 1e-9), camera)


def _messages(path: Path, reader: AnyReader, topic: str) -> Generator[Any, None, None]:
    with reading(path):
        for connection, _, raw in reader.messages(reader.topics[topic].connections):
            yield reader.deserialize(raw, connection.msgtype)


def _topics(reader: AnyReader, types: tuple[str, ...]) -> list[str]:
    return [name for name, info in reader.topics.items() if info.msgtype in types and info.msgcount]


def _image_topic(path: Path, reader: AnyReader, wanted: str | None) -> str:
    topics = _topics(reader, IMAGE_TYPES)
    if not topics:
        raise UserError(f"{path} holds no images; record the camera's image and camera_info topics")
    if wanted is None and len(topics) > 1:
        raise UserError(f"{path} has several image topics; give --topic: {', '.join(topics)}")
    for topic in topics:
        if wanted is None or topic.lstrip("/") == wanted.lstrip("/"):
            return topic
    raise unknown("image topic", str(wanted), topics)


def _camera(path: Path, reader: AnyReader, image_topic: str) -> CameraModel | None:
    """By ROS's convention ``camera_info`` is in the image's namespace."""
    infos = _topics(reader, INFO_TYPES)
    beside = [info for info in infos if image_topic.startswith(info.rpartition("/")[0] + "/")]
    if not beside:
        return None
    with closing(_messages(path, reader, max(beside, key=len))) as messages:
        message = next(messages)
    try:
        return CameraModel.from_message(message)
    except UserError as error:
        raise UserError(f"{path}: {error}, and give its file as --camera-info") from None
