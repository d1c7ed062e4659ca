"""One file of a bag. Its own contents say what it holds, since metadata.yaml may be stale or missing."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2

from gazeslam.base.errors import GazeslamError
from gazeslam.recordings.bags.storage.scanning import Channel, Record, scan, zstd

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Part:
    """Gives its messages as far as they can be read. `damage` then says what stopped it."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.damage: str | None = None
        self.counts: Counter[Channel] = Counter()
        self.span_ns = (0, 0)
        self._file = _plain_file(path, stack)
        self._indexed: Any = None
        is_ros1 = self._file.suffix.lower() in (".bag", ".active")
        if self._file.suffix.lower() != ".db3":
            with suppress(Exception):  # a file without a sound index is scanned instead
                reader = (rosbag1.Reader if is_ros1 else rosbag2.Reader)(self._file)
                self._indexed = stack.enter_context(reader) if self._file.stat().st_size else None
        if self._indexed and self._indexed.message_count:
            self._channels = {
                link.id: Channel(link.topic, link.msgtype, is_ros1) for link in self._indexed.connections
            }
            for link in self._indexed.connections:
                self.counts[self._channels[link.id]] += link.msgcount
            self.span_ns = (self._indexed.start_time, self._indexed.end_time)
        else:
            self._indexed = None
            self._survey()

    def records(self, channels: Collection[Channel] | None) -> Iterator[Record]:
        """None asks for every message, though not for its data."""
        try:
            for record in self._read(channels):
                if record.data[:4] == _ZSTD_MAGIC and not record.channel.is_ros1:  # rosbag2's mode "message"
                    record = record._replace(data=zstd.decompress(record.data))
                yield record
        except Exception as error:  # a damaged file raises the errors of whichever container or codec it uses
            self.damage = str(error) or type(error).__name__

    def _survey(self) -> None:
        times_ns = []
        for record in self.records(None):
            self.counts[record.channel] += 1
            times_ns.append(record.received_ns)
        self.span_ns = (min(times_ns, default=0), max(times_ns, default=0))

    def _read(self, channels: Collection[Channel] | None) -> Iterator[Record]:
        if self._indexed:
            links = [
                link for link in self._indexed.connections if self._channels[link.id] in (channels or ())
            ]
            for link, received_ns, data in self._indexed.messages(links) if links else ():
                yield Record(self._channels[link.id], received_ns, data)
        elif self._file.suffix.lower() == ".db3":
            yield from _database_records(self._file, channels)
        else:
            with self._file.open("rb") as file:
                yield from (record for record in scan(file) if channels is None or record.channel in channels)


def _plain_file(path: Path, stack: ExitStack) -> Path:
    """A scratch copy of a compressed file, or of a database whose last writes are still in its log."""
    log = path.with_name(f"{path.name}-wal")
    is_packed = path.suffix.lower() == ".zstd"
    if not (is_packed or (log.exists() and log.stat().st_size)):
        return path
    copy = Path(stack.enter_context(TemporaryDirectory()), path.stem if is_packed else path.name)
    try:
        if is_packed:
            with zstd.open(path) as packed, copy.open("wb") as file, suppress(EOFError, zstd.ZstdError):
                shutil.copyfileobj(packed, file)
        else:
            shutil.copyfile(path, copy)
            shutil.copyfile(log, copy.with_name(log.name))
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(copy)) as database:
                database.execute("PRAGMA wal_checkpoint")
    except OSError as error:
        raise GazeslamError(f"{path}: cannot unpack it into {copy.parent}: {error.strerror}") from None
    return copy


def _database_records(path: Path, channels: Collection[Channel] | None) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is refused
        topics = database.execute("SELECT id, name, type FROM topics")
        known = {key: Channel(name, kind, False) for key, name, kind in topics}
        keys = [key for key, channel in known.items() if channels is None or channel in channels]
        query = "SELECT topic_id, timestamp, {} FROM messages WHERE topic_id IN ({}) ORDER BY id".format(
            "x''" if channels is None else "data", ", ".join("?" * len(keys))
        )
        for key, received_ns, data in database.execute(query, keys):
            yield Record(known[key], received_ns, data)
