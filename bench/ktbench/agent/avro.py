"""Flume's Avro RPC from both ends, with ready-made events. Real peers would be the limit."""

import hashlib
import io
import json
import socket
import struct
import threading
from contextlib import suppress

from ktbench.bench import RECORD_BYTES, line_pool
from ktdev.errors import DevError
from ktdev.ports import HOST

_TIMEOUT_S = 60
_EVENT_FIELDS = [
    {"name": "headers", "type": {"type": "map", "values": "string"}},
    {"name": "body", "type": "bytes"},
]
_BATCH_PARAMETER = {"name": "events", "type": {"type": "array", "items": "AvroFlumeEvent"}}
_PROTOCOL = {
    "protocol": "AvroSourceProtocol",
    "namespace": "org.apache.flume.source.avro",
    "types": [
        {"type": "enum", "name": "Status", "symbols": ["OK", "FAILED", "UNKNOWN"]},
        {"type": "record", "name": "AvroFlumeEvent", "fields": _EVENT_FIELDS},
    ],
    "messages": {"appendBatch": {"request": [_BATCH_PARAMETER], "response": "Status"}},
}
_HASH_BYTES = 16
_NOTHING = b"\0"  # An empty map, the end of an array, or a union's null.
_HANDSHAKE_ACCEPTED = b"\0\0\0\0"
_OK = b"\0\0\0"  # No metadata, no error, and the first Status.
_FAILED = b"\0\0\2"


def _long(value: int) -> bytes:
    encoded, rest = bytearray(), value << 1
    while rest > 0x7F:
        encoded.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*encoded, rest])


def _read_long(stream: io.BytesIO) -> int:
    value = shift = 0
    while (byte := stream.read(1)[0]) > 0x7F:
        value |= (byte & 0x7F) << shift
        shift += 7
    value |= byte << shift
    return value >> 1 ^ -(value & 1)


def _sized(data: bytes) -> bytes:
    return _long(len(data)) + data


_APPEND_BATCH = _NOTHING + _sized(b"appendBatch")
_EVENT_BYTES = len(_NOTHING + _sized(bytes(RECORD_BYTES)))


def _frame(serial: int, message: bytes) -> bytes:
    return struct.pack(">III", serial, 1, len(message)) + message


def _read_frame(stream: io.BufferedIOBase) -> tuple[int, bytes]:
    """Returns the serial and the message; raises struct.error at the end of the stream."""
    serial, count = struct.unpack(">II", stream.read(8))
    buffers = [stream.read(*struct.unpack(">I", stream.read(4))) for _ in range(count)]
    return serial, b"".join(buffers)


class _Events:
    """The endless sequence of encoded events that both ends walk through."""

    def __init__(self) -> None:
        self._cycle = len(line_pool())
        self._encoded = b"".join(_NOTHING + _sized(line) for line in line_pool()) * 2
        self.taken = 0

    def take(self, count: int) -> bytes:
        """Returns the next events, at most a cycle of them."""
        start = self.taken % self._cycle * _EVENT_BYTES
        self.taken += count
        return self._encoded[start : start + count * _EVENT_BYTES]


class Sender:
    """The tier before an agent. Like Flume's sink, it has one batch in flight."""

    def __init__(self, port: int, batch: int) -> None:
        self._socket = socket.create_connection((HOST, port), _TIMEOUT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")
        self._batch = batch
        self._events = _Events()
        self._serial = 0
        text = json.dumps(_PROTOCOL).encode()
        digest = hashlib.md5(text, usedforsecurity=False).digest()
        self._handshake = digest + _long(1) + _sized(text) + digest + _NOTHING

    def close(self) -> None:
        """Hangs up."""
        self._replies.close()
        self._socket.close()

    def send(self, events: int) -> None:
        """Returns once the agent has accepted that many events, a whole number of batches."""
        head = _APPEND_BATCH + _long(self._batch)
        for _ in range(events // self._batch):
            call = b"".join((head, self._events.take(self._batch), _NOTHING))
            while (reply := self._call(call)).endswith(_FAILED):
                pass  # The agent has already waited keep-alive for room.
            if not reply.endswith(_OK):
                raise DevError(f"the avro source answered {reply[-200:]!r}")

    def _call(self, call: bytes) -> bytes:
        self._serial += 1
        self._socket.sendall(_frame(self._serial, self._handshake + call))
        self._handshake = b""
        try:
            return _read_frame(self._replies)[1]
        except struct.error:
            raise DevError("the avro source hung up") from None


class Collector:
    """The tier after an agent. It takes only a Sender's events, byte for byte and in order."""

    def __init__(self) -> None:
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._events = _Events()
        self._arrived = 0
        self._fault = ""
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        """Stops listening. Its thread ends when the agent has hung up."""
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def arrived(self) -> int:
        """Returns how many events have come so far; raises if any was wrong."""
        if self._fault:
            raise DevError(self._fault)
        return self._arrived

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                peer, _ = self._listener.accept()
                with peer, suppress(ConnectionError, struct.error):
                    self._serve(peer)

    def _serve(self, peer: socket.socket) -> None:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        greeting = _HANDSHAKE_ACCEPTED
        with io.BufferedReader(peer.makefile("rb", buffering=0), 1 << 16) as calls:
            while True:
                serial, message = _read_frame(calls)
                call = io.BytesIO(message)
                if greeting:
                    _skip_handshake(call)
                _read_long(call)  # No metadata.
                is_ping = not call.read(_read_long(call))
                if not is_ping:
                    self._check_events(call)
                peer.sendall(_frame(serial, greeting + (b"" if is_ping else _OK)))
                greeting = b""

    def _check_events(self, call: io.BytesIO) -> None:
        while not self._fault and (count := _read_long(call)):
            if count < 0:
                count, _size = -count, _read_long(call)
            if call.read(count * _EVENT_BYTES) == self._events.take(count):
                self._arrived += count
            else:
                self._fault = f"the events after number {self._arrived:,} are not those sent"


def _skip_handshake(call: io.BytesIO) -> None:
    call.read(_HASH_BYTES)
    if _read_long(call):
        call.read(_read_long(call))
    call.read(_HASH_BYTES)
    if _read_long(call):
        while entries := _read_long(call):
            for _ in range(2 * entries):
                call.read(_read_long(call))
