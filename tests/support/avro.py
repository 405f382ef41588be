"""Flume's Avro RPC by hand, for what no real client or server would do on request."""

import socket
import struct

from support.commands import TIMEOUT_S

FLUME_HASH = bytes.fromhex("86aadae2c45474c0fe93ffd0f2350a65")
HELLO = FLUME_HASH + b"\0" + FLUME_HASH + b"\0"
PING = b"\0\0"
WELCOME = b"\0\0\0\0"
IN_ORDER = b"\2\2\x14kt.inOrder\0\0"  # replaces the last byte of HELLO or WELCOME
OK, FAILED, UNKNOWN = b"\0\0\0", b"\0\0\2", b"\0\0\4"


def number(value):
    bits, out = (value << 1) ^ (value >> 63), b""
    while bits > 0x7F:
        out += bytes([bits & 0x7F | 0x80])
        bits >>= 7
    return out + bytes([bits])


def text(value):
    data = value.encode() if isinstance(value, str) else value
    return number(len(data)) + data


def blocks(items):
    return (number(len(items)) if items else b"") + b"".join(items) + b"\0"


def event(body, headers=()):
    return blocks([text(name) + text(value) for name, value in headers]) + text(body)


def call(name, parameter):
    return b"\0" + text(name) + parameter


def batch(*bodies):
    return call("appendBatch", blocks([event(body) for body in bodies]))


def frame(serial, *buffers):
    parts = (struct.pack(">I", len(buffer)) + buffer for buffer in buffers)
    return struct.pack(">II", serial, len(buffers)) + b"".join(parts)


def source(port, **properties):
    return {"type": "avro", "bind": "127.0.0.1", "port": port} | properties


def sink(port, **properties):
    return {"type": "avro", "hostname": "127.0.0.1", "port": port} | properties


class Peer:
    """Either end of a connection."""

    def __init__(self, connection):
        connection.settimeout(TIMEOUT_S)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connection
        self._input = connection.makefile("rb")

    @classmethod
    def connect(cls, port, *, greet=True):
        peer = cls(socket.create_connection(("127.0.0.1", port), TIMEOUT_S))
        if greet:
            assert peer.ask(HELLO + PING) == WELCOME
        return peer

    @classmethod
    def accept(cls, listener, *, in_order=False):
        listener.settimeout(TIMEOUT_S)
        peer = cls(listener.accept()[0])
        peer.send(peer.receive()[0], WELCOME[:-1] + IN_ORDER if in_order else WELCOME)
        return peer

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._input.close()
        self.socket.close()

    def send(self, serial, *buffers):
        self.socket.sendall(frame(serial, *buffers))

    def receive(self):
        """Returns the next frame's serial and message."""
        serial, count = struct.unpack(">II", self._input.read(8))
        buffers = (self._input.read(int.from_bytes(self._input.read(4))) for _ in range(count))
        return serial, b"".join(buffers)

    def ask(self, *buffers):
        self.send(7, *buffers)
        serial, reply = self.receive()
        assert serial == 7
        return reply

    def hung_up(self):
        """Waits for the next byte, and returns whether the connection ended instead."""
        try:
            return self._input.read(1) == b""
        except ConnectionResetError:
            return True


def admits(port, address):
    """Returns whether a source shakes hands with a client at that loopback address."""
    with Peer(socket.create_connection(("127.0.0.1", port), TIMEOUT_S, (address, 0))) as peer:
        try:
            peer.send(1, HELLO + PING)
        except ConnectionError:
            return False
        return not peer.hung_up()
