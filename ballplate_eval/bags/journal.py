"""A bag that survives a kill or a power cut.

An MCAP file can be opened only once its index is written, so while it is recorded each message
also goes to a journal, which reaches the disk every second. Closing the bag deletes the journal.
"""

import fcntl
import json
import os
import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from ballplate_control.errors import UserError
from ballplate_eval.bags.storage import BagWriter
from ballplate_eval.runtime.files import uninterrupted

JOURNAL = "unfinished.journal"
#: Before each message: its topic's index, time, length and checksum.
_ENTRY = struct.Struct("<HqII")


class JournaledBag(BagWriter):
    """Call :meth:`sync` every second or so."""

    def __init__(self, path: Path, types: Mapping[str, str], notes: Mapping[str, str]) -> None:
        super().__init__(path, types, notes)
        self._indices = {topic: index for index, topic in enumerate(types)}
        self._journal = (path / JOURNAL).open("xb")
        fcntl.flock(self._journal, fcntl.LOCK_EX)
        self._journal.write(json.dumps({"types": types, "notes": notes}).encode() + b"\n")
        self.sync()
        for folder in (path, path.parent):
            _sync_path(folder)

    def write(self, topic: str, time_ns: int, serialized: bytes) -> None:
        """Add one message."""
        super().write(topic, time_ns, serialized)
        entry = _ENTRY.pack(self._indices[topic], time_ns, len(serialized), zlib.crc32(serialized))
        self._journal.write(entry + serialized)

    def sync(self) -> None:
        """Make all so far safe."""
        self._journal.flush()
        os.fsync(self._journal.fileno())

    def close(self) -> None:
        """Finish the bag."""
        super().close()
        _retire_journal(self.path)
        self._journal.close()


def recover(path: Path) -> None:
    """Rebuild a bag whose recording was cut off. A finished bag is left alone."""
    if not (path / JOURNAL).exists():
        return
    with (path / JOURNAL).open("rb") as journal, tempfile.TemporaryDirectory(dir=path) as scratch:
        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            head = json.loads(journal.readline())
        except BlockingIOError:
            raise UserError(f"{path} is still being recorded; end the launch first") from None
        except ValueError:
            raise UserError(f"{path} was cut off before its first message") from None
        bag, topics = BagWriter(Path(scratch) / path.resolve().name, **head), list(head["types"])
        for index, time_ns, serialized in _entries(journal):
            bag.write(topics[index], time_ns, serialized)
        bag.close()
        with uninterrupted():
            for file in bag.path.iterdir():
                shutil.move(file, path / file.name)
            _retire_journal(path)


def _entries(journal: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    """The messages up to the first that is torn."""
    while len(entry := journal.read(_ENTRY.size)) == _ENTRY.size:
        index, time_ns, length, checksum = _ENTRY.unpack(entry)
        serialized = journal.read(min(length, 1 << 24))
        if not serialized or zlib.crc32(serialized) != checksum:
            return
        yield index, time_ns, serialized


def _retire_journal(path: Path) -> None:
    for file in (*path.glob("*.mcap"), path / "metadata.yaml"):
        _sync_path(file)
    (path / JOURNAL).unlink()


def _sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
