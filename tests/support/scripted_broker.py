"""A one-node cluster that answers Produce as a test scripts it, as no real broker would."""

import io
import socketserver
import struct
import threading
from collections import deque
from contextlib import suppress

from support.batches import parse_batches
from support.schemas import Schema

_APIS = {0: "Produce", 3: "Metadata", 18: "ApiVersions", 22: "InitProducerId"}
_VERSIONS = {
    "Produce": (3, 9),
    "Metadata": (0, 12),
    "ApiVersions": (0, 3),
    "InitProducerId": (0, 4),
}


class Call:
    """One request. `batches` are a Produce's, for the one partition that there is."""

    def __init__(self, frame):
        stream = io.BytesIO(frame)
        key, self.version, self.correlation_id, name_size = struct.unpack(">hhih", stream.read(10))
        self.api = _APIS[key]
        schema = Schema(f"{self.api}Request", self.version)
        stream.read(max(name_size, 0) + schema.flexible)
        self.body = schema.decode(stream)
        if self.api == "Produce":
            (topic,) = self.body["topic_data"]
            self.topic = topic["name"]
            self.batches = parse_batches(topic["partition_data"][0]["records"])

    def reply(self, version=None, **body):
        """Returns the response as it is sent, size first."""
        schema = Schema(f"{self.api}Response", self.version if version is None else version)
        tags = b"\0" if schema.flexible and self.api != "ApiVersions" else b""
        return framed(struct.pack(">i", self.correlation_id) + tags + schema.encode(body))

    def answer(self, **partition):
        """Returns a Produce's response, with these members for its partition."""
        answers = [{"index": 0} | partition]
        return self.reply(responses=[{"name": self.topic, "partition_responses": answers}])


def framed(data):
    return struct.pack(">i", len(data)) + data


class _Connection(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            while len(size := self.rfile.read(4)) == 4:
                self.wfile.write(self.server.serve(Call(self.rfile.read(int.from_bytes(size)))))


class ScriptedBroker(socketserver.ThreadingTCPServer):
    """Each function in `script` makes the bytes that answer one Produce; later ones succeed."""

    daemon_threads = True

    def __init__(self, *script, versions=None):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.bootstrap = f"127.0.0.1:{self.server_address[1]}"
        self.script = deque(script)
        self.versions = _VERSIONS | (versions or {})
        self.calls = []
        self._end_offset = 0
        for api in _APIS.values():  # a missing jar must skip the test, not fail a thread
            Schema(f"{api}Request", 0)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def produced(self):
        """Returns every batch that arrived, in order."""
        return [batch for call in self.calls if call.api == "Produce" for batch in call.batches]

    def serve(self, call):
        self.calls.append(call)
        match call.api:
            case "ApiVersions":
                return self._versions(call)
            case "Metadata":
                return self._metadata(call)
            case "InitProducerId":
                return call.reply(producer_id=len(self.calls), producer_epoch=0)
        return self.script.popleft()(call) if self.script else self._append(call)

    def _versions(self, call):
        keys = [
            {"api_key": key, "min_version": span[0], "max_version": span[1]}
            for key, api in _APIS.items()
            if (span := self.versions[api])
        ]
        if call.version > self.versions["ApiVersions"][1]:
            return call.reply(0, error_code=35, api_keys=keys)  # UNSUPPORTED_VERSION
        return call.reply(api_keys=keys)

    def _metadata(self, call):
        host, port = self.server_address
        partitions = [{"leader_id": 1, "replica_nodes": [1], "isr_nodes": [1]}]
        topics = [{"name": t["name"], "partitions": partitions} for t in call.body["topics"] or ()]
        brokers = [{"node_id": 1, "host": host, "port": port}]
        return call.reply(brokers=brokers, controller_id=1, topics=topics)

    def _append(self, call):
        offset = self._end_offset
        self._end_offset += sum(batch["count"] for batch in call.batches)
        return call.answer(base_offset=offset)
