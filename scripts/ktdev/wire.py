"""Just enough of Kafka's protocol to set up and watch a cluster without a JVM or kt itself."""

import io
import socket
import struct
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def int32(value: int) -> bytes:
    """Encodes an INT32."""
    return struct.pack(">i", value)


def string(text: str) -> bytes:
    """Encodes a STRING."""
    return struct.pack(">h", len(text.encode())) + text.encode()


def array(elements: Iterable[bytes]) -> bytes:
    """Encodes an ARRAY of encoded elements."""
    encoded = list(elements)
    return int32(len(encoded)) + b"".join(encoded)


class Reader:
    """Decodes a stream, raising ConnectionError if it ends early."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def take(self, size: int) -> bytes:
        """Reads exactly `size` bytes."""
        data = self._stream.read(size)
        if len(data) < size:
            raise ConnectionError("the reply ended early")
        return data

    def integer(self, size: int = 4) -> int:
        """Reads a signed integer of `size` bytes."""
        return int.from_bytes(self.take(size), "big", signed=True)

    def string(self) -> str:
        """Reads a string; null reads as empty."""
        return self.take(max(self.integer(2), 0)).decode()

    def array(self, element: Callable[["Reader"], T]) -> list[T]:
        """Reads an array, calling `element` for each entry."""
        return [element(self) for _ in range(self.integer())]


def call(address: str, api: int, version: int, body: bytes, timeout: float) -> Reader:
    """Sends one request to the plaintext listener at `host:port` and returns the reply's body."""
    host, _, port = address.rpartition(":")
    request = struct.pack(">hhi", api, version, 1) + string("ktdev") + body
    with socket.create_connection((host, int(port)), timeout) as sock, sock.makefile("rb") as file:
        sock.sendall(int32(len(request)) + request)
        frames = Reader(file)
        reply = Reader(io.BytesIO(frames.take(frames.integer())))
    reply.integer()  # The correlation id.
    return reply
