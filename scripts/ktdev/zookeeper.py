"""The little that restarting a broker, and the tests, ask of ZooKeeper on a loopback port."""

import socket
import struct

from ktdev.ports import HOST

_CREATE = 1
_EXISTS = 3
_CLOSE_SESSION = -11
_NO_NODE = -101
_NODE_EXISTS = -110
_ALL_PERMISSIONS = 31


def _sized(data: bytes) -> bytes:
    return struct.pack(">i", len(data)) + data


def _ask(port: int, operation: int, body: bytes) -> int:
    """Makes one request in a session of its own, and returns the error code."""
    with socket.create_connection((HOST, port), 10) as sock, sock.makefile("rb") as replies:

        def call(request: bytes) -> bytes:
            sock.sendall(_sized(request))
            return replies.read(int.from_bytes(replies.read(4), "big"))

        # Protocol 0, no transaction seen, a 10 s timeout, a new session, an empty password.
        call(struct.pack(">iqiqi16x", 0, 0, 10_000, 0, 16))
        reply = call(struct.pack(">ii", 1, operation) + body)
        call(struct.pack(">ii", 2, _CLOSE_SESSION))
    _request, _transaction, error = struct.unpack_from(">iqi", reply)
    return int(error)


def znode_exists(port: int, path: str) -> bool:
    return _ask(port, _EXISTS, _sized(path.encode()) + b"\0") != _NO_NODE


def create_znode(port: int, path: str, data: bytes) -> None:
    """Creates a lasting node, and its missing parents, unless it exists."""
    parent = path.rpartition("/")[0]
    if parent and not znode_exists(port, parent):
        create_znode(port, parent, b"")
    access = struct.pack(">ii", 1, _ALL_PERMISSIONS) + _sized(b"world") + _sized(b"anyone")
    error = _ask(port, _CREATE, _sized(path.encode()) + _sized(data) + access + bytes(4))
    if error not in (0, _NODE_EXISTS):
        raise OSError(f"ZooKeeper refused to create {path}: error {error}")
