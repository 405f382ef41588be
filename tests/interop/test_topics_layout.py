"""kt-topics beside Kafka's own tool, on replicated clusters, and through ZooKeeper."""

import json
import re
from functools import partial

import pytest

from support import run, wait_until


def topics_on(cluster, node=None):
    return partial(run, "kt-topics", "--bootstrap-server", cluster.address(node=node))


def comparable(text):
    """Returns Kafka's output less what librdkafka cannot know, with its topics sorted."""
    text = re.sub(r"\tTopicId: \S+", "", text)
    text = re.sub(r"Elr: [\d,]*(?=[\t\n])", "Elr: N/A", text)
    lines = text.splitlines(keepends=True)
    return "".join(sorted(lines, key=lambda line: line.split()[1]))


@pytest.mark.parametrize("version", ["kafka3", "kafka4"])
def test_same_output_as_kafka(request, version, topic):
    kafka = request.getfixturevalue(version)
    topics = topics_on(kafka)
    configs = ["--config", "retention.ms=5000000", "--config", "cleanup.policy=compact,delete"]
    topics("--create", "--topic", f"{topic}-a", "--partitions", 12, *configs)
    topics("--create", "--topic", f"{topic}-b")
    both = ["--topic", f"{topic}-.*"]

    assert topics("--list", *both).out == kafka.tool("topics", "--list", *both).out
    for flags in (["--describe", *both], ["--describe", "--topics-with-overrides", *both]):
        expected = comparable(kafka.tool("topics", *flags).out)
        assert f"{topic}-a\tPartitionCount: 12" in expected
        assert topics(*flags).out == expected
    topics("--delete", *both)


def test_a_deleted_name_can_be_used_again_at_once(kafka3, topic):
    topics = partial(topics_on(kafka3), "--topic", topic)
    for _ in range(3):
        assert topics("--create", "--if-not-exists").out == f"Created topic {topic}.\n"
        topics("--delete")


def test_every_broker_sees_a_change_at_once(trio, topic):
    def views():
        return [trio.metadata(node).topics.get(topic) for node in trio.brokers]

    topics = partial(topics_on(trio), "--topic", topic)
    topics("--create", "--replica-assignment", "1:2,2:3")
    assert [len(view) for view in views()] == [2, 2, 2]
    topics("--alter", "--partitions", 3, "--replica-assignment", "1:2,2:3,3:1")
    assert [len(view) for view in views()] == [3, 3, 3]
    (description,) = json.loads(topics("--describe", "--json").out)
    assert [p["replicas"] for p in description["partitions"]] == [[1, 2], [2, 3], [3, 1]]
    topics("--delete")
    assert views() == [None, None, None]


def test_filters_with_a_broker_down(trio, topic):
    single = trio.create_topic(f"{topic}-single", assignment=[[1], [3]])
    double = trio.create_topic(
        f"{topic}-double", assignment=[[1, 2], [1, 3]], config={"min.insync.replicas": 2}
    )
    triple = trio.create_topic(f"{topic}-triple", assignment=[[1, 2, 3]])
    trio.kill_broker(3)
    for node in (1, 2):
        wait_until(lambda node=node: trio.metadata(node).topics[single][1].leader < 0)

    for flag, partitions in {
        "--unavailable-partitions": [(single, "1")],
        "--under-replicated-partitions": [(double, "1"), (single, "1"), (triple, "0")],
        "--under-min-isr-partitions": [(double, "1"), (single, "1")],
        "--at-min-isr-partitions": [(double, "0"), (single, "0")],
    }.items():
        flags = ["--describe", "--topic", f"{topic}-.*", flag]
        ours = topics_on(trio)(*flags).out
        assert re.findall(r"Topic: (\S+)\tPartition: (\d+)", ours) == partitions
        assert ours == comparable(trio.tool("topics", *flags).out)
    topics_on(trio)("--delete", "--topic", f"{topic}-.*")


def test_the_old_tutorial_through_zookeeper(own_kafka):
    kafka = own_kafka(version=3, brokers=3)

    def typed(line, **options):
        return run("kt-topics", "--zookeeper", kafka.zookeeper, *line.split(), **options)

    assert typed("--list").out == "\n"
    for name in ("first", "second"):
        created = typed(f"--create --replication-factor 3 --partitions 1 --topic {name}")
        assert created.out == f"Created topic {name}.\n"
    assert typed("--list").lines == ["first", "second"]
    assert typed("--delete --topic second").out == "Topic second is marked for deletion.\n"
    assert typed("--alter --topic first --partitions 2 --config retention.ms=5000000").lines == [
        "Updated config for topic first.",
        "Adding partitions succeeded!",
    ]
    summary, *partitions = typed("--describe --topic first").lines
    assert summary == (
        "Topic: first\tPartitionCount: 2\tReplicationFactor: 3\tConfigs: retention.ms=5000000"
    )
    replicas = [re.search(r"Leader: \d\tReplicas: (\d,\d,\d)", line)[1] for line in partitions]

    # With every broker gone the znodes still name leaders, which must not be shown.
    for node in kafka.brokers:
        kafka.kill_broker(node)
    listed = typed("--list")
    assert listed.lines == ["first"]
    assert "ZooKeeper alone" in listed.err
    wait_until(lambda: typed("--describe").out.count("Leader: none") == 2)
    described = typed("--describe --topic first")
    assert described.lines[0] == summary
    assert re.findall(r"Replicas: (\S+)", described.out) == replicas
    assert "broker" in typed("--create --topic third", status=1).err
