"""The one question that restarting a broker has for ZooKeeper."""

import socket
import struct

from ktdev.ports import HOST

_EXISTS = 3
_CLOSE_SESSION = -11
_NO_NODE = -101


def znode_exists(port: int, path: str) -> bool:
    """Asks the ZooKeeper server on a loopback port whether it has the node `path`."""
    with socket.create_connection((HOST, port), 10) as sock, sock.makefile("rb") as replies:

        def call(request: bytes) -> bytes:
            sock.sendall(struct.pack(">i", len(request)) + request)
            return replies.read(int.from_bytes(replies.read(4), "big"))

        # Protocol 0, no transaction seen, a 10 s timeout, a new session, an empty password.
        call(struct.pack(">iqiqi16x", 0, 0, 10_000, 0, 16))
        name = path.encode()
        reply = call(struct.pack(f">iii{len(name)}s?", 1, _EXISTS, len(name), name, False))
        call(struct.pack(">ii", 2, _CLOSE_SESSION))
    _request, _transaction, error = struct.unpack_from(">iqi", reply)
    return bool(error != _NO_NODE)
