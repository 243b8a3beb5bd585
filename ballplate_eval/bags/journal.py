"""A bag that survives a kill or a power cut.

An MCAP file can be opened only once its index is written, so while it is recorded each message
also goes to a journal, which reaches the disk every second. Closing the bag deletes the journal.
"""

import json
import os
import struct
import sys
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from ballplate_control.errors import UserError
from ballplate_eval.bags.storage import BagWriter, typestore
from ballplate_eval.runtime.files import locked, uninterrupted

JOURNAL, DAMAGED = "unfinished.journal", "damaged.journal"
#: Before each message: its topic's index, time, length and checksum.
_ENTRY = struct.Struct("<HqII")
_MAX_BYTES = 1 << 24


class _Head(BaseModel):
    types: dict[str, str]
    notes: dict[str, str]


class JournaledBag(BagWriter):
    """Call :meth:`sync` every second or so."""

    def __init__(self, path: Path, types: Mapping[str, str], notes: Mapping[str, str]) -> None:
        super().__init__(path, types, notes)
        self._indices, self._open = {topic: index for index, topic in enumerate(types)}, ExitStack()
        self._open.enter_context(locked(path))
        self._journal = self._open.enter_context((path / JOURNAL).open("xb"))
        self._journal.write(json.dumps({"types": types, "notes": notes}).encode() + b"\n")
        self.sync()
        for folder in (path, path.parent):
            _sync_path(folder)

    def write(self, topic: str, time_ns: int, serialized: bytes) -> None:
        """Add one message."""
        entry = _ENTRY.pack(self._indices[topic], time_ns, len(serialized), zlib.crc32(serialized))
        self._journal.write(entry + serialized)
        super().write(topic, time_ns, serialized)

    def sync(self) -> None:
        """Make all so far safe."""
        self._journal.flush()
        os.fsync(self._journal.fileno())

    def close(self) -> None:
        """Finish the bag. If that fails, the journal stays."""
        with self._open:
            super().close()
            _sync_bag(self.path)
            (self.path / JOURNAL).unlink()


def recover(path: Path) -> None:
    """Rebuild a bag whose recording was cut off. A finished bag is left alone.

    If any of the journal cannot be read, all of it is kept, and so is the bag's own torn file.
    """
    if not (path / JOURNAL).exists():
        return
    with (
        locked(path, "is still being recorded; end the launch first"),
        (path / JOURNAL).open("rb") as journal,
    ):
        head, torn = _read_head(path, journal), list(path.glob("*.mcap"))
        with tempfile.TemporaryDirectory(dir=path) as scratch:
            bag, topics = (
                BagWriter(Path(scratch, path.resolve().name), head.types, head.notes),
                list(head.types),
            )
            for index, time_ns, serialized in _entries(journal, len(topics)):
                bag.write(topics[index], time_ns, serialized)
            bag.close()
            unread = os.fstat(journal.fileno()).st_size - journal.tell()
            with uninterrupted():
                for file in torn if unread else ():
                    file.rename(f"{file}.torn")
                rebuilt = [file.rename(path / file.name) for file in list(bag.path.iterdir())]
                _sync_bag(path)
                for file in set(torn) - set(rebuilt):
                    file.unlink(missing_ok=True)
                (path / JOURNAL).rename(path / DAMAGED) if unread else (path / JOURNAL).unlink()
    if unread:
        print(
            f"The last {unread:,} bytes of the recording could not be read. "
            f"They are kept in {path / DAMAGED}",
            file=sys.stderr,
        )


def _read_head(path: Path, journal: BinaryIO) -> _Head:
    line = journal.readline(_MAX_BYTES)
    try:
        head = _Head.model_validate_json(line)
    except ValidationError:
        head = None
    if head and set(head.types.values()) <= typestore().types.keys():
        return head
    whole = line.endswith(b"\n")
    raise UserError(
        f"{path / JOURNAL} is damaged" if whole else f"{path} was cut off before its first message"
    )


def _entries(journal: BinaryIO, topics: int) -> Iterator[tuple[int, int, bytes]]:
    """The messages up to the first that is torn. The file is left at its start."""
    while True:
        start, entry = journal.tell(), journal.read(_ENTRY.size).ljust(_ENTRY.size, b"\0")
        index, time_ns, length, checksum = _ENTRY.unpack(entry)
        serialized = journal.read(min(length, _MAX_BYTES))
        if not (
            serialized and zlib.crc32(serialized) == checksum and index < topics and time_ns >= 0
        ):
            journal.seek(start)
            return
        yield index, time_ns, serialized


def _sync_bag(path: Path) -> None:
    for file in (*path.glob("*.mcap"), path / "metadata.yaml", path):
        _sync_path(file)


def _sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
