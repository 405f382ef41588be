"""The Kafka source and channel in a configuration, and the records and offsets around them."""

import json
from base64 import b64encode

from support.commands import run
from support.engines import engine_property
from support.groups import Group

# A member that is killed is soon forgotten, and one that lives soon hears of a rebalance.
BRISK = {"kafka.consumer.session.timeout.ms": 2000, "kafka.consumer.heartbeat.interval.ms": 100}


def kafka_source(cluster, topics, group, properties=None):
    return {
        "type": "org.apache.flume.source.kafka.KafkaSource",
        "kafka.bootstrap.servers": cluster.bootstrap,
        "kafka.topics": topics,
        "kafka.consumer.group.id": group,
        "kafka.consumer.auto.offset.reset": "earliest",
    } | (properties or {})


def kafka_channel(cluster, topic, group, properties=None):
    return {
        "type": "org.apache.flume.channel.kafka.KafkaChannel",
        "kafka.bootstrap.servers": cluster.bootstrap,
        "kafka.topic": topic,
        "kafka.consumer.group.id": group,
        **engine_property("kafka.producer."),
    } | (properties or {})


def write_records(cluster, topic, entries):
    """Writes dicts in the format of docs/dump.md, whose values are bytes or None."""

    def line(entry):
        rest = {name: member for name, member in entry.items() if name != "value"}
        value = entry["value"]
        encoded = {"value": None} if value is None else {"value_base64": b64encode(value).decode()}
        return json.dumps({"version": 1} | rest | encoded) + "\n"

    where = ["--bootstrap-server", cluster.bootstrap, "--topic", topic]
    run("kt-produce", *where, "--json", input="".join(map(line, entries)))


def committed(cluster, topic, group):
    """Returns the sum of the group's offsets in the topic."""
    with Group(cluster.bootstrap, group, topic) as asked:
        return sum(asked.offsets().values())
