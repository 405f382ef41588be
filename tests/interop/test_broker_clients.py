"""Unmodified clients and Kafka's own tools against kt-broker.

Each client has a program that makes the same round trip, printing a line a record. It produces
with every codec (`sent`), reads it all in a group and commits (`read`), produces more (`added`),
and reads on as a new member of the group (`resumed`).
"""

import struct
from collections import defaultdict
from functools import partial

import pytest

from support import run
from support.clients import franz_go_command, kafka_python_command
from support.kafka import java_command

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]  # In the order of their ids.
COUNT = 200
KCAT_LAYOUT = "%p %o %T %k %h %s\n"
ROUND_TRIPS = {
    "java-3.9": partial(java_command, "RoundTrip", 3),
    "java-4": partial(java_command, "RoundTrip", 4),
    "kafka-python": kafka_python_command,
    "franz-go": franz_go_command,
}
both_versions = pytest.mark.parametrize("version", [3, 4], ids=["3.9", "4"])


def kcat(broker, *arguments, **options):
    return run("kcat", "-b", broker.bootstrap, "-X", "check.crcs=true", *arguments, **options)


def stored_codecs(broker, topic):
    """The codecs on disk, since a client that doubts the broker quietly sends plain batches."""
    codecs = set()
    for segment in broker.data.glob(f"{topic}-*/*.log"):
        batches = segment.read_bytes()
        while batches:
            length, attributes = struct.unpack_from(">8xi9xh", batches)
            codecs.add(CODECS[attributes & 7])
            batches = batches[12 + length :]
    return codecs


@pytest.mark.parametrize("client", ROUND_TRIPS)
def test_every_codec_comes_back_through_a_group(kt_broker, topic, group, client):
    command = ROUND_TRIPS[client]()
    kt_broker.create_topic(topic, 3)
    steps = defaultdict(list)
    for line in sorted(run(*command, kt_broker.bootstrap, topic, group, COUNT).lines):
        step, _, record = line.partition(" ")
        steps[step].append(record)

    assert (len(steps["sent"]), len(steps["added"])) == (COUNT * len(CODECS), COUNT)
    assert steps["read"] == steps["sent"]
    assert steps["resumed"] == steps["added"]
    assert stored_codecs(kt_broker, topic) == set(CODECS)
    seen_by_kcat = kcat(kt_broker, "-C", "-e", "-t", topic, "-f", KCAT_LAYOUT).lines
    assert sorted(seen_by_kcat) == sorted(steps["sent"] + steps["added"])


def test_kcat(kt_broker, topic, group):
    def produce(codec):
        lines = [f"{codec}-{number}:{codec * 50}" for number in range(COUNT)]
        flags = ("-K:", "-z", codec, "-X", "enable.idempotence=true")
        kcat(kt_broker, "-P", "-t", topic, *flags, input="\n".join(lines))
        return lines

    def consume():
        flags = ("-e", "-K:", "-X", "auto.offset.reset=earliest")
        return sorted(kcat(kt_broker, "-G", group, *flags, topic).lines)

    kt_broker.create_topic(topic, 3)
    assert f'topic "{topic}" with 3 partitions' in kcat(kt_broker, "-L").out
    sent = [line for codec in CODECS for line in produce(codec)]
    assert stored_codecs(kt_broker, topic) == set(CODECS)
    assert consume() == sorted(sent)
    added = produce("none")
    assert consume() == sorted(added)


@both_versions
def test_java_admin_client(kt_broker, topic, group, version):
    tour = kt_broker.java("AdminTour", kt_broker.bootstrap, topic, group, version=version)
    assert tour.lines == [
        "nodes: 1",
        "two replicas: InvalidReplicationFactorException",
        "create: done",
        "create again: TopicExistsException",
        "grow: done",
        "shrink: InvalidPartitionsException",
        "listed: true",
        "replicas in sync: [1, 1, 1]",
        "set many: InvalidConfigurationException",
        "set 4096: done",
        "max.message.bytes: 4096 DYNAMIC_TOPIC_CONFIG",
        "cleanup.policy: delete DEFAULT_CONFIG",
        "latest: 4",
        "at 1500: 1",
        "newest: 2",
        "trim: done",
        "earliest: 1",
        "group: Stable cooperative-sticky",
        "shares: [1, 2]",
        "delete busy group: GroupNotEmptyException",
        "move: done",
        "committed: 2",
        "delete group: done",
        "delete: done",
        "delete again: UnknownTopicOrPartitionException",
    ]


@both_versions
def test_kafkas_tools(kt_broker, topic, version):
    def tool(name, *arguments, **options):
        return kt_broker.tool(name, "--topic", topic, *arguments, version=version, **options)

    tool("topics", "--create", "--partitions", 1)
    tool("configs", "--alter", "--add-config", "retention.ms=86400000")
    assert "retention.ms=86400000 sensitive=false" in tool("configs", "--describe").out
    summary, partition = tool("topics", "--describe").lines
    assert "PartitionCount: 1\tReplicationFactor: 1" in summary
    assert "retention.ms=86400000" in summary
    assert "Partition: 0\tLeader: 1\tReplicas: 1\tIsr: 1" in partition

    tool("console-producer", input="one\ntwo\nthree\n")
    assert tool("get-offsets").lines == [f"{topic}:0:3"]
    consumed = tool("console-consumer", "--from-beginning", "--max-messages", 3)
    assert consumed.lines == ["one", "two", "three"]

    tool("topics", "--delete")
    assert topic not in kt_broker.metadata().topics
