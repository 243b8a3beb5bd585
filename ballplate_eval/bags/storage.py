"""Bags. They are written as MCAP with metadata version 8, since Humble cannot read version 9."""

import errno
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from ballplate_control.errors import UserError
from ballplate_eval.runtime.files import uninterrupted

#: Topics are stored below this name, so that playing a bag reaches no node.
PREFIX = "/recorded/"


@cache
def typestore() -> Typestore:
    """The definitions of the standard messages."""
    return get_typestore(Stores.ROS2_JAZZY)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while a bag is read into a message."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # a damaged file fails in whichever decoder meets the damage
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES):
            raise
        raise UserError(
            f"{path}: the bag is truncated or damaged ({error}); copy it again, or repair it "
            "with `ros2 bag reindex` or `mcap recover`"
        ) from None


class BagWriter:
    """Takes messages that are already serialized. Always :meth:`close` it."""

    def __init__(self, path: Path, types: Mapping[str, str], notes: Mapping[str, str]) -> None:
        """``types`` gives each topic's type; ``notes`` go into the bag's custom data."""
        self.path = path
        self._failure: OSError | None = None
        path.mkdir(parents=True)
        # `ros2 bag reindex` needs NAME_0.mcap, and rosbags names the file after its folder.
        inner = path / f"{path.name}_0"
        self._writer = Writer(inner, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        for key, value in notes.items():
            self._writer.set_custom_data(key, value)
        self._writer.open()
        (file,) = inner.iterdir()
        file.rename(path / file.name)
        inner.rmdir()
        self._writer.metapath = path / "metadata.yaml"
        self._connections = {
            topic: self._writer.add_connection(PREFIX + topic, name, typestore=typestore())
            for topic, name in types.items()
        }

    def write(self, topic: str, time_ns: int, serialized: bytes) -> None:
        """Add one message."""
        try:
            self._writer.write(self._connections[topic], time_ns, serialized)
        except OSError as error:
            self._failure = error
            raise

    def close(self) -> None:
        """Write the index and the metadata, without which a bag cannot be opened."""
        if self._failure:  # an index would point into a torn chunk
            raise self._failure
        with uninterrupted():
            self._writer.close()
