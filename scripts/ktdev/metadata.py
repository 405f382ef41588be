"""One Metadata request, so that watching a cluster needs neither a JVM nor the code under test."""

import io
import socket
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

# Metadata (3) version 4, correlation id 1, no client id, all topics, no auto-creation.
_REQUEST = struct.pack(">hhihi?", 3, 4, 1, -1, -1, False)


@dataclass(frozen=True)
class Partition:
    """Where a partition lives; `leader` is -1 when it has none."""

    index: int
    leader: int
    replicas: list[int]
    isr: list[int]


@dataclass(frozen=True)
class Metadata:
    """A broker's view: live brokers' addresses by id, and each topic's partitions in order."""

    brokers: dict[int, str]
    topics: dict[str, list[Partition]]


class _Reader:
    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def take(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            raise ConnectionError("the broker closed the connection")
        return data

    def integer(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "big", signed=True)

    def string(self) -> str:
        return self.take(max(self.integer(2), 0)).decode()

    def array(self, element: Callable[[], T]) -> list[T]:
        return [element() for _ in range(self.integer())]

    def broker(self) -> tuple[int, str]:
        node, host, port, _rack = self.integer(), self.string(), self.integer(), self.string()
        return node, f"{host}:{port}"

    def partition(self) -> Partition:
        _error, index, leader = self.integer(2), self.integer(), self.integer()
        return Partition(index, leader, self.array(self.integer), self.array(self.integer))

    def topic(self) -> tuple[str, list[Partition]]:
        _error, name, _internal = self.integer(2), self.string(), self.integer(1)
        return name, sorted(self.array(self.partition), key=lambda partition: partition.index)


def fetch_metadata(address: str, timeout: float = 10) -> Metadata:
    """Asks the plaintext listener at `host:port`; raises OSError if it does not answer."""
    host, _, port = address.rpartition(":")
    with socket.create_connection((host, int(port)), timeout) as sock, sock.makefile("rb") as reply:
        sock.sendall(struct.pack(">i", len(_REQUEST)) + _REQUEST)
        reader = _Reader(reply)
        _size, _correlation, _throttle = reader.integer(), reader.integer(), reader.integer()
        brokers = dict(reader.array(reader.broker))
        _cluster, _controller = reader.string(), reader.integer()
        return Metadata(brokers, dict(reader.array(reader.topic)))
