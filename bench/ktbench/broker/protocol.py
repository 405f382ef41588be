"""A client that costs next to nothing, so that the broker is the limit.

Requests are encoded once and sent many times, and fetched batches are counted but not opened.
"""

import random
import socket
import struct
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from ktbench.bench import RECORD_BYTES
from ktdev.errors import DevError
from ktdev.wire import array, int32, string

_PRODUCE, _FETCH = 0, 1
_TIMEOUT_S = 120
_FETCH_BYTES = 1 << 20  # The default of Kafka's consumer, for each partition.


@dataclass(frozen=True)
class Batch:
    """An uncompressed record batch."""

    records: int
    data: bytes


def _varint(number: int) -> bytes:
    zigzag, encoded = (number << 1) ^ (number >> 63), bytearray()
    while zigzag > 0x7F:
        encoded.append(zigzag & 0x7F | 0x80)
        zigzag >>= 7
    return bytes([*encoded, zigzag])


def _crc32c(data: bytes) -> int:
    table = list(range(256))
    for _ in range(8):
        table = [entry >> 1 ^ (0x82F63B78 if entry & 1 else 0) for entry in table]
    crc = 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 0xFF] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


def _record(index: int, value: bytes) -> bytes:
    no_key, no_headers = _varint(-1), _varint(0)
    body = b"\0\0" + _varint(index) + no_key + _varint(len(value)) + value + no_headers
    return _varint(len(body)) + body


@cache
def batch_of(records: int) -> Batch:
    """Returns a batch of random keyless records."""
    values, now = random.Random(1), time.time_ns() // 1_000_000
    checked = struct.pack(">hiqqqhii", 0, records - 1, now, now, -1, -1, -1, records)
    checked += b"".join(_record(i, values.randbytes(RECORD_BYTES)) for i in range(records))
    header = struct.pack(">qiibI", 0, len(checked) + 9, -1, 2, _crc32c(checked))
    return Batch(records, header + checked)


def _request(api: int, version: int, body: bytes) -> bytes:
    request = struct.pack(">hhi", api, version, 1) + string("bench") + body
    return int32(len(request)) + request


def produce_request(topic: str, partition: int, batch: Batch, acks: int) -> bytes:
    """Returns a Produce v7 request for one partition."""
    records = int32(partition) + int32(len(batch.data)) + batch.data
    options = struct.pack(">hhi", -1, acks, _TIMEOUT_S * 1000)
    return _request(_PRODUCE, 7, options + array([string(topic) + array([records])]))


def fetch_request(topic: str, offsets: Mapping[int, int], wait_ms: int = 10_000) -> bytes:
    """Returns a Fetch v4 request, which waits for data at each partition's offset."""
    options = struct.pack(">iiiib", -1, wait_ms, 1, _FETCH_BYTES * len(offsets), 0)
    places = (struct.pack(">iqi", *place, _FETCH_BYTES) for place in offsets.items())
    return _request(_FETCH, 4, options + array([string(topic) + array(places)]))


def _expect_success(error: int, what: str) -> None:
    if error:
        raise DevError(f"the broker answered a {what} with error {error}")


class Connection(socket.socket):
    """A connection to a broker. A response that reports an error raises DevError."""

    def __init__(self, address: str) -> None:
        super().__init__()
        host, _, port = address.rpartition(":")
        self.settimeout(_TIMEOUT_S)
        self.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connect((host, int(port)))
        self._buffer = memoryview(b"")

    def receive_produce(self) -> int:
        """Reads a Produce response and returns the batch's offset."""
        response = self._receive()
        (name_length,) = struct.unpack_from(">h", response, 8)
        error, offset = struct.unpack_from(">8xhq", response, 10 + name_length)
        _expect_success(error, "Produce")
        return int(offset)

    def receive_fetch(self, offsets: dict[int, int]) -> None:
        """Reads a Fetch response and moves `offsets` past the whole batches in it."""
        response = self._receive()
        (name_length,) = struct.unpack_from(">h", response, 12)
        (partitions,) = struct.unpack_from(">i", response, 14 + name_length)
        at = 18 + name_length
        for _ in range(partitions):
            partition, error, size = struct.unpack_from(">ih20xi", response, at)
            _expect_success(error, "Fetch")
            at += 30
            offsets[partition] = _offset_after(response[at : at + size], offsets[partition])
            at += size

    def _receive(self) -> memoryview:
        return self._read(int.from_bytes(self._read(4), "big"))

    def _read(self, size: int) -> memoryview:
        if size > len(self._buffer):
            self._buffer = memoryview(bytearray(size))
        done = 0
        while done < size:
            if not (count := self.recv_into(self._buffer[done:size])):
                raise DevError("the broker closed the connection")
            done += count
        return self._buffer[:size]


def _offset_after(batches: memoryview, offset: int) -> int:
    while len(batches) >= 27:
        base, length, last_delta = struct.unpack_from(">qi11xi", batches)
        if 12 + length > len(batches):
            break
        if base != offset:
            raise DevError(f"a Fetch at offset {offset} gave a batch at {base}")
        offset += last_delta + 1
        batches = batches[12 + length :]
    return offset
