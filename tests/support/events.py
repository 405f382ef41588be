"""Gives an agent events with chosen headers and bodies, and reads back what its sinks made."""

import json
from base64 import b64decode

from support import avro
from support.commands import run
from support.engines import engine_property


def put(port, events):
    """Sends one batch to an avro source. An event is a body, or a body and a dict of headers."""
    pairs = (event if isinstance(event, tuple) else (event, {}) for event in events)
    batch = avro.blocks([avro.event(body, headers.items()) for body, headers in pairs])
    with avro.Peer.connect(port, greet=False) as peer:
        assert peer.ask(avro.HELLO + avro.call("appendBatch", batch)) == avro.WELCOME + avro.OK


def kafka_sink(bootstrap, topic, properties=None):
    return {
        "type": "org.apache.flume.sink.kafka.KafkaSink",
        "kafka.bootstrap.servers": bootstrap,
        "kafka.topic": topic,
        **engine_property("kafka.producer."),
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
