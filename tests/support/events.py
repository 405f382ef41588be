"""Gives an agent events with chosen headers and bodies, and reads back what its sinks made."""

import json
import socket
import struct
from base64 import b64decode

from support.commands import TIMEOUT_S, run

_FLUME_PROTOCOL = bytes.fromhex("86aadae2c45474c0fe93ffd0f2350a65")


def _long(value):
    rest, data = value * 2, bytearray()
    while rest > 0x7F:
        data.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*data, rest])


def _bytes(data):
    data = data.encode() if isinstance(data, str) else data
    return _long(len(data)) + data


def _blocks(items):
    return (_long(len(items)) + b"".join(items) if items else b"") + b"\0"


def datum(body, headers=None):
    """Returns an AvroFlumeEvent."""
    pairs = [_bytes(name) + _bytes(value) for name, value in (headers or {}).items()]
    return _blocks(pairs) + _bytes(body)


def avro_source(port):
    return {"type": "avro", "bind": "127.0.0.1", "port": port}


def put(port, events):
    """Sends one batch to an avro source. An event is a body, or a body and a dict of headers."""
    data = [datum(*event) if isinstance(event, tuple) else datum(event) for event in events]
    handshake = (_FLUME_PROTOCOL + b"\0") * 2
    call = handshake + b"\0" + _bytes("appendBatch") + _blocks(data)
    with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as peer:
        peer.sendall(struct.pack(">iii", 1, 1, len(call)) + call)
        with peer.makefile("rb") as stream:
            _, count = struct.unpack(">ii", stream.read(8))
            parts = [stream.read(*struct.unpack(">i", stream.read(4))) for _ in range(count)]
    assert b"".join(parts) == bytes(7), "the source did not answer OK"


def kafka_sink(bootstrap, topic, properties=None):
    return {
        "type": "org.apache.flume.sink.kafka.KafkaSink",
        "kafka.bootstrap.servers": bootstrap,
        "kafka.topic": topic,
    } | (properties or {})


def _member(entry, name):
    if encoded := entry.get(f"{name}_base64"):
        return b64decode(encoded)
    return None if entry[name] is None else entry[name].encode()


def parse_dump(text):
    """Returns the lines of a dump as dicts, with keys, values and a dict of headers as bytes."""
    return [
        entry
        | {name: _member(entry, name) for name in ("key", "value")}
        | {"headers": {each["name"]: _member(each, "value") for each in entry["headers"]}}
        for entry in map(json.loads, text.splitlines())
    ]


def records(cluster, topic):
    """Returns what a topic holds now, as `parse_dump` does."""
    where = ["--bootstrap-server", cluster.bootstrap, "--topic", topic]
    return parse_dump(run("kt-consume", *where, "--from-beginning", "--until-end", "--json").out)


def values(cluster, topic):
    where = ["--bootstrap-server", cluster.bootstrap, "--topic", topic]
    return run("kt-consume", *where, "--from-beginning", "--until-end").lines
