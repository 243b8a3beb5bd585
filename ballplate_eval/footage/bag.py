"""Footage in a bag of ROS 1 or 2. Only its image and info topics are decoded."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from backports import zstd
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ballplate_control.errors import UserError, unknown
from ballplate_control.vision.camera_info import CameraInfo, info_of
from ballplate_control.vision.images import decode
from ballplate_control.yaml_files import read_yaml
from ballplate_eval.bags.storage import reading, typestore
from ballplate_eval.footage.pictures import natural_order
from ballplate_eval.footage.source import Footage, Frame

BAG_ENDINGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag")
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPES = ("sensor_msgs/msg/CameraInfo",)
_ZSTD = b"\x28\xb5\x2f\xfd"


def bag_files(path: Path) -> list[Path]:
    """The files of the bag that a folder, its metadata or a file names; none if it is no bag."""
    folder = path.absolute().parent if path.name == "metadata.yaml" else path
    if not folder.is_dir():
        return [path] if path.name.endswith(BAG_ENDINGS) else []
    if not (folder / "metadata.yaml").exists():
        files = [
            each
            for each in folder.iterdir()
            if each.name.endswith(BAG_ENDINGS) and each.name[0] != "."
        ]
        if len({each.name.rpartition("_")[0] or each.name for each in files}) > 1:
            raise UserError(f"{folder} holds several bags; name one of them")
        return sorted(files, key=natural_order)
    with reading(path):
        names = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"][
            "relative_file_paths"
        ]
        return [folder / Path(name).name for name in names]


@contextmanager
def bag_footage(path: Path, files: Sequence[Path], topic: str | None) -> Iterator[Footage]:
    """The images on ``topic``, or on the only image topic, and the ``camera_info`` beside it."""
    with ExitStack() as stack:
        with reading(path):
            bag = _Bag(path, [_open(file, stack) for file in files])
        images = bag.topics(IMAGE_TYPES)
        topic = _image_topic(path, list(images), topic)
        messages = stack.enter_context(closing(bag.messages(topic, IMAGE_TYPES)))
        rate = (images[topic] - 1) / max(sum(each.duration for each in bag.readers) / 1e9, 1e-9)
        yield Footage(_frames(messages), images[topic], rate, bag.info_beside(topic), topic)


class _Bag:
    def __init__(self, path: Path, readers: Sequence[Any]) -> None:
        self._path, self.readers = path, readers

    def topics(self, types: Sequence[str]) -> Counter[str]:
        counts = Counter[str]()
        for each in (each for reader in self.readers for each in reader.connections):
            counts[each.topic] += each.msgcount if each.msgtype in types else 0
        return +counts

    def messages(self, topic: str, types: Sequence[str]) -> Any:
        """Each with the time of its recording, in seconds."""
        with reading(self._path):
            for reader in self.readers:
                old = isinstance(reader, rosbag1.Reader)
                parse = (
                    get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
                    if old
                    else typestore().deserialize_cdr
                )
                wanted = [c for c in reader.connections if c.topic == topic and c.msgtype in types]
                for connection, time_ns, raw in reader.messages(wanted) if wanted else ():
                    # A file does not say that its messages are compressed; only its folder does.
                    packed = not old and raw[:4] == _ZSTD
                    yield (
                        time_ns / 1e9,
                        parse(zstd.decompress(raw) if packed else raw, connection.msgtype),
                    )

    def info_beside(self, image_topic: str) -> CameraInfo | None:
        """By ROS's convention ``camera_info`` is in the image's namespace."""
        image_topic = "/" + image_topic.lstrip("/")
        beside = [
            name
            for name in self.topics(INFO_TYPES)
            if image_topic.startswith(("/" + name.lstrip("/")).rpartition("/")[0] + "/")
        ]
        if not beside:
            return None
        with closing(self.messages(max(beside, key=len), INFO_TYPES)) as messages:
            return next((info_of(message) for _, message in messages), None)


def _open(file: Path, stack: ExitStack) -> Any:
    if file.suffix == ".zstd":
        unpacked = Path(stack.enter_context(tempfile.TemporaryDirectory()), file.stem)
        with zstd.open(file) as source, unpacked.open("wb") as target:
            shutil.copyfileobj(source, target)
        file = unpacked
    reader: Any = (rosbag1.Reader if file.suffix == ".bag" else rosbag2.Reader)(file)
    return stack.enter_context(reader)


def _frames(messages: Iterator[tuple[float, Any]]) -> Iterator[Frame]:
    """At their stamps, which tell of the exposure. Some drivers stamp nothing."""
    first = list(islice(messages, 2))
    stamped = len({_stamp(message) for _, message in first}) > 1
    for recorded_s, message in chain(first, messages):
        yield _stamp(message) if stamped else recorded_s, decode(message)


def _stamp(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def _image_topic(path: Path, topics: list[str], wanted: str | None) -> str:
    if not topics:
        raise UserError(f"{path} holds no images; record the camera's image and camera_info topics")
    if wanted is None:
        colour = [topic for topic in topics if "depth" not in topic.lower()] or topics
        if len(colour) > 1:
            raise UserError(f"{path} has several image topics; give --topic: {', '.join(colour)}")
        return colour[0]
    for topic in topics:
        if topic.lstrip("/") == wanted.lstrip("/"):
            return topic
    raise unknown("image topic", wanted, topics)
