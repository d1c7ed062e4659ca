"""ROS 1 and MCAP files read from their start, for those that a power loss left without an index.

A scan yields each whole message, and raises where the file stops making sense.
"""

import bz2
import struct
import sys
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO, NamedTuple

from lz4.frame import LZ4FrameDecompressor

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# These give what they can of a chunk that was cut.
DECOMPRESSORS = {"bz2": bz2.BZ2Decompressor, "lz4": LZ4FrameDecompressor, "zstd": zstd.ZstdDecompressor}
_ROS1_MAGIC, _MCAP_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = 2, 5, 7
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK, _MCAP_DATA_END = 3, 4, 5, 6, 15
_MAX_RECORD_BYTES = 2**31


class Channel(NamedTuple):
    topic: str
    kind: str  # as in sensor_msgs/msg/Image
    is_ros1: bool


class Record(NamedTuple):
    channel: Channel
    received_ns: int
    data: bytes


def scan(file: BinaryIO) -> Iterator[Record]:
    start = file.read(len(_MCAP_MAGIC))
    if start == _MCAP_MAGIC:
        yield from _mcap_records(file, {}, {})
    elif start + file.read(len(_ROS1_MAGIC) - len(start)) == _ROS1_MAGIC:
        yield from _ros1_records(file, {})
        raise EOFError("it has no index")
    else:
        raise ValueError("it does not begin as a ROS 1 or MCAP file does")


def _take(file: BinaryIO, size: int) -> bytes:
    data = file.read(size) if size < _MAX_RECORD_BYTES else b""
    if len(data) < size:
        raise EOFError("it ends within a record")
    return data


def _number(file: BinaryIO, size: int) -> int:
    return int.from_bytes(_take(file, size), "little")


def _sized(file: BinaryIO) -> bytes:
    return _take(file, _number(file, 4))


def _unpacked(file: BinaryIO, compression: str, size: int) -> BytesIO:
    return BytesIO(DECOMPRESSORS[compression]().decompress(file.read(min(size, _MAX_RECORD_BYTES))))


def _channel(topic: bytes, kind: bytes, is_ros1: bool) -> Channel:
    names = kind.decode().split("/")
    return Channel(topic.decode(), f"{names[0]}/msg/{names[-1]}", is_ros1)


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = BytesIO(data), {}
    while file.tell() < len(data):
        name, _, fields[name] = _sized(file).partition(b"=")
    return fields


def _ros1_records(file: BinaryIO, channels: dict[bytes, Channel]) -> Iterator[Record]:
    while length := file.read(4):
        header = _ros1_fields(_take(file, int.from_bytes(length, "little")))
        operation, size = header[b"op"][0], _number(file, 4)
        if operation == _ROS1_CHUNK:
            if header[b"compression"] != b"none":  # else its records simply follow
                yield from _ros1_records(_unpacked(file, header[b"compression"].decode(), size), channels)
            continue
        data = _take(file, size)
        if operation == _ROS1_CONNECTION:
            channels[header[b"conn"]] = _channel(header[b"topic"], _ros1_fields(data)[b"type"], True)
        elif operation == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(channels[header[b"conn"]], seconds * 10**9 + nanoseconds, data)


def _mcap_records(
    file: BinaryIO, kinds: dict[int, bytes], channels: dict[int, Channel], in_chunk: bool = False
) -> Iterator[Record]:
    while (operation := file.read(1)) and operation[0]:
        size = _number(file, 8)
        if operation[0] == _MCAP_DATA_END:
            return
        if operation[0] == _MCAP_CHUNK:
            _take(file, 28)  # its times, size and checksum
            compression, size = _sized(file).decode(), _number(file, 8)
            if compression:  # else its records simply follow
                yield from _mcap_records(_unpacked(file, compression, size), kinds, channels, True)
            continue
        record = BytesIO(_take(file, size))
        if operation[0] == _MCAP_SCHEMA:
            key = _number(record, 2)
            kinds[key] = _sized(record)
        elif operation[0] == _MCAP_CHANNEL:
            key, kind = _number(record, 2), kinds.get(_number(record, 2), b"")
            channels[key] = _channel(_sized(record), kind, _sized(record) == b"ros1")
        elif operation[0] == _MCAP_MESSAGE:
            key, _, received_ns, _ = struct.unpack("<HIQQ", _take(record, 22))
            yield Record(channels[key], received_ns, record.read())
    if not in_chunk:
        raise EOFError("it has no end")
