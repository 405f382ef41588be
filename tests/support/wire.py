"""A client that sends single requests, for asking two brokers exactly the same thing.

    with Client(broker.bootstrap) as client:
        answer = client.call("Metadata", 12, topics=[{"name": "orders"}])

Messages are dicts with Kafka's field names in snake_case. Null is None, and an id is a uuid.UUID.
"""

import io
import select
import socket
import struct
from collections import deque

from support.batches import CODECS, batch, parse_batches, parse_records
from support.schemas import NO_ID, Schema, take

__all__ = ["CODECS", "NO_ID", "Client", "batch", "frame", "parse_batches", "parse_records"]


def frame(api, version, body=None, /, *, correlation_id=0, client_id="test"):
    """Returns a request as it is sent, size first. `body` is a dict, or bytes to send as given."""
    schema = Schema(f"{api}Request", version)
    name = (client_id or "").encode()
    name_size = -1 if client_id is None else len(name)
    data = struct.pack(">hhih", schema.api_key, version, correlation_id, name_size) + name
    if schema.flexible:
        data += b"\0"
    data += body if isinstance(body, bytes) else schema.encode(body or {})
    return struct.pack(">i", len(data)) + data


class Client:
    """One connection. A closed one raises ConnectionError, and a silent one TimeoutError."""

    def __init__(self, address, *, client_id="test", timeout=30):
        host, port = address.split(",")[0].rsplit(":", 1)
        self.socket = socket.create_connection((host.strip("[]"), int(port)), timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client_id = client_id
        self._correlation_id = 0
        self._awaited = deque()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def call(self, api, version, body=None, /, **fields):
        """Sends a request, from a dict or keywords or both, and returns its response."""
        assert not self._awaited, "receive the earlier responses first"
        self.send(api, version, body, **fields)
        return self.receive()

    def send(self, api, version, body=None, /, **fields):
        """Sends a request without waiting, so that several can be in flight."""
        if not isinstance(body, bytes):
            body = (body or {}) | fields
        self._correlation_id += 1
        self.socket.sendall(
            frame(api, version, body, correlation_id=self._correlation_id, client_id=self.client_id)
        )
        unanswered = api == "Produce" and isinstance(body, dict) and not body.get("acks")
        if not unanswered:
            self._awaited.append((api, version, self._correlation_id))

    def receive(self):
        """Returns the response to the oldest request that awaits one."""
        stream = io.BytesIO(self.receive_frame())
        api, version, correlation_id = self._awaited.popleft()
        assert struct.unpack(">i", take(stream, 4)) == (correlation_id,), "a response out of order"
        schema = Schema(f"{api}Response", version)
        if api == "ApiVersions":
            if stream.getvalue()[4:6] == struct.pack(">h", 35):  # UNSUPPORTED_VERSION
                schema = Schema("ApiVersionsResponse", 0)
        elif schema.flexible:
            assert take(stream, 1) == b"\0", "tagged fields in a response's header"
        response = schema.decode(stream)
        assert not stream.read(), f"bytes after the end of the {api} response"
        return response

    def receive_frame(self):
        """Returns the next frame as it came, without its size."""
        (size,) = struct.unpack(">i", self._read(4))
        return self._read(size)

    def has_response(self, within=0):
        """Whether something arrives, or the connection closes, within that many seconds."""
        poller = select.poll()
        poller.register(self.socket, select.POLLIN)
        return bool(poller.poll(within * 1000))

    def is_closed(self):
        """Waits for the broker to close the connection (True) or to send something (False)."""
        try:
            return not self.socket.recv(1, socket.MSG_PEEK)
        except ConnectionResetError:
            return True

    def produce(self, topic, records, partition=0, *, acks=-1, version=9):
        """Sends bytes from `batch` to one partition, and returns that partition's answer."""
        data = [{"name": topic, "partition_data": [{"index": partition, "records": records}]}]
        response = self.call("Produce", version, acks=acks, timeout_ms=30_000, topic_data=data)
        return response["responses"][0]["partition_responses"][0]

    def fetch(self, topic, offset=0, partition=0, *, limit=1 << 20, version=12, **fields):
        """Reads up to `limit` bytes of one partition, and returns that partition's answer."""
        wanted = {"partition": partition, "fetch_offset": offset, "partition_max_bytes": limit}
        topics = [{"topic": topic, "partitions": [wanted]}]
        response = self.call("Fetch", version, fields, topics=topics)
        return response["responses"][0]["partitions"][0]

    def _read(self, size):
        data = bytearray()
        while len(data) < size:
            if not (part := self.socket.recv(min(size - len(data), 1 << 20))):
                raise ConnectionError("the broker closed the connection")
            data += part
        return bytes(data)
