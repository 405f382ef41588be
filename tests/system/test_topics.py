"""kt-topics against one broker, and the conventions that it shares with every command."""

import json
import os
import pty
import socket
from functools import partial

import pytest

from support import run, write_properties


@pytest.fixture
def topics(broker):
    return partial(run, "kt-topics", "--bootstrap-server", broker.bootstrap)


@pytest.fixture
def refusing_address():
    """A port of ours on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def offline(refusing_address):
    return partial(run, "kt-topics", env={"KT_BOOTSTRAP_SERVER": refusing_address})


def describe(topics, name):
    (description,) = json.loads(topics("--describe", "--topic", name, "--json").out)
    return description


def test_each_change_is_visible_to_the_next_command(topics, topic):
    created = topics("--create", "--topic", topic, "--partitions", 2, "--replication-factor", 1)
    assert (created.out, created.err) == (f"Created topic {topic}.\n", "")
    assert topic in topics("--list").lines

    assert topics("--alter", "--topic", topic, "--partitions", 3).out == ""
    summary, *partitions = topics("--describe", "--topic", topic).lines
    assert summary.startswith(f"Topic: {topic}\tPartitionCount: 3\tReplicationFactor: 1\tConfigs: ")
    assert partitions == [
        f"\tTopic: {topic}\tPartition: {n}\tLeader: 1\tReplicas: 1\tIsr: 1"
        "\tElr: N/A\tLastKnownElr: N/A"
        for n in range(3)
    ]

    assert topics("--delete", "--topic", topic).out == ""
    assert topics("--list", "--topic", topic).out == "\n"


def test_json(topics, topic):
    topics(
        "--create", "--topic", topic, "--replica-assignment", "1,1", "--config", "segment.ms=9000"
    )
    assert json.loads(topics("--list", "--topic", topic, "--json").out) == [topic]
    description = describe(topics, topic)
    assert description.pop("configs")["segment.ms"] == "9000"
    assert description == {
        "topic": topic,
        "internal": False,
        "partition_count": 2,
        "replication_factor": 1,
        "partitions": [{"partition": n, "leader": 1, "replicas": [1], "isr": [1]} for n in (0, 1)],
    }
    assert (
        topics("--describe", "--topic", topic, "--unavailable-partitions", "--json").out == "[]\n"
    )


def test_altering_one_override_keeps_the_others(topics, broker, topic):
    broker.create_topic(topic, config={"retention.ms": 1000000, "segment.ms": 2000000})
    alter = partial(topics, "--alter", "--topic", topic)
    assert alter("--config", "cleanup.policy=compact, delete").err == ""
    assert (
        alter("--delete-config", "segment.ms", "--config", "min.cleanable.dirty.ratio=0.30").err
        == ""
    )
    configs = describe(topics, topic)["configs"]
    assert configs["retention.ms"] == "1000000"
    assert configs["cleanup.policy"] == "compact,delete"
    assert configs["min.cleanable.dirty.ratio"] == "0.3"
    assert "segment.ms" not in configs


def test_a_mistyped_setting_gets_the_nearest(topics, broker, topic):
    broker.create_topic(topic)
    for flags in (
        ["--create", "--topic", f"{topic}-new", "--config", "retension.ms=1"],
        ["--alter", "--topic", topic, "--config", "retension.ms=1"],
        ["--alter", "--topic", topic, "--delete-config", "retension.ms"],
    ):
        assert "did you mean retention.ms?" in topics(*flags, status=1).err


def test_deleting_a_dotted_name_never_deletes_its_lookalike(topics, broker, topic):
    dashed = broker.create_topic(f"{topic}-b")
    created = topics("--create", "--topic", f"{topic}.b")
    assert created.err.startswith("WARNING: Due to limitations in metric names")

    topics("--delete", "--topic", f"{topic}.b")
    topics("--delete", "--topic", f"{topic}.b", status=1)
    topics("--delete", "--topic", f"{topic}.b", "--if-exists")
    assert topics("--list", "--topic", f"{topic}.*").lines == [dashed]


def test_a_failing_topic_does_not_stop_the_others(topics, broker, topic):
    broker.create_topic(f"{topic}-big", partitions=3)
    broker.create_topic(f"{topic}-small")
    result = topics("--alter", "--topic", f"{topic}-.*", "--partitions", 2, status=1)
    assert f"topic '{topic}-big'" in result.err
    assert describe(topics, f"{topic}-small")["partition_count"] == 2

    topics("--delete", "--topic", f"{topic}-.*")
    assert topics("--list", "--topic", f"{topic}-.*", "--json").out == "[]\n"


def test_deleting_more_topics_than_one_request_holds(own_broker):
    broker = own_broker()
    for name in ["kept", *(f"t{number}" for number in range(105))]:
        broker.create_topic(name)
    run("kt-topics", "--bootstrap-server", broker.bootstrap, "--delete", "--topic", "t1,t.*,t1")
    assert list(broker.metadata().topics) == ["kept"]


def test_each_topic_that_cannot_be_deleted_is_named(own_broker):
    broker = own_broker({"delete.topic.enable": "false"})
    names = [broker.create_topic(name) for name in ("a", "b")]
    flags = ["--bootstrap-server", broker.bootstrap, "--delete", "--topic", "a,b"]
    errors = run("kt-topics", *flags, status=1).err
    assert all(f"topic '{name}': " in errors for name in names)


def test_creating_twice(topics, broker, topic):
    broker.create_topic(topic)
    result = topics("--create", "--topic", topic, status=1)
    assert result.out == ""
    assert f"Topic '{topic}' already exists." in result.err
    assert topics("--create", "--topic", topic, "--if-not-exists").out == ""


@pytest.mark.parametrize("action", [["--describe"], ["--delete"], ["--alter", "--partitions", 2]])
def test_a_missing_topic(topics, topic, action):
    result = topics(*action, "--topic", topic, status=1)
    assert f"Topic '{topic}' does not exist as expected" in result.err
    result = topics(*action, "--topic", topic, "--if-exists")
    assert (result.out, result.err) == ("", "")


def test_too_few_brokers(topics, topic):
    result = topics("--create", "--topic", topic, "--replication-factor", 3, status=1)
    assert "replication factor" in result.err.lower()


def test_the_cluster_may_come_from_a_file(offline, broker, topic, tmp_path):
    broker.create_topic(topic)
    write_properties(tmp_path / "client.properties", {"bootstrap.servers": broker.bootstrap})
    assert topic in offline("--list", "--command-config", tmp_path / "client.properties").lines


def test_an_unreachable_cluster_is_named(offline, refusing_address):
    result = offline("--list", status=1)
    assert result.out == ""
    assert refusing_address in result.err
    assert len(result.err.splitlines()) <= 2


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "give exactly one action: --list"),
        ("--list --delete", "not both --list and --delete"),
        ("--delete -- topic first", "did you mean --topic?"),
        ("--describ", "did you mean --describe?"),
        ("--delete", "--delete needs --topic"),
        ("--delete --topic=", "--topic is empty"),
        ("--list --partitions 2", "--partitions cannot be used with --list"),
        ("--alter --topic t", "--alter needs --partitions, --config or --delete-config"),
        ("--alter --topic t --config a=1 --delete-config b,a", "a is in both"),
        ("--create --topic a/b", "illegal character"),
        ("--create --topic t --partitions 0", "--partitions must be at least 1"),
        ("--create --topic t --replica-assignment 1:2,3", "partition 1: the replication factor"),
        ("--create --topic t --replica-assignment 1:1", "broker 1 is listed twice"),
        ("--create --topic t --replica-assignment 1,", "'' is not a broker id"),
        ("--alter --topic t --partitions 3 --replica-assignment 1", "must list all 3 partitions"),
    ],
)
def test_usage_errors(offline, line, complaint):
    result = offline(*line.split(), status=2)
    assert result.out == ""
    assert complaint in result.err


def test_help_and_version_go_to_stdout(offline):
    result = offline("--help")
    assert result.err == ""
    assert result.out.split("\nExamples:\n")[1].splitlines()[-1].startswith("  kt-topics --")
    assert offline("--version").out.startswith("kt-topics ")


def test_a_full_disk_fails_and_a_closed_pipe_is_quiet(topics):
    with open("/dev/full", "wb") as full:
        assert "No space left on device" in topics("--list", stdout=full, status=1).err
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert topics("--list", stdout=pipe).err == ""


@pytest.mark.parametrize(("no_color", "escapes"), [("", 2), ("1", 0)])
def test_a_terminal_gets_colour_but_never_the_users_escapes(no_color, escapes):
    screen, terminal = pty.openpty()
    run(
        "kt-topics",
        "--\x1b[2J",
        stderr=terminal,
        status=2,
        env={"TERM": "xterm", "NO_COLOR": no_color},
    )
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"--\\x1b[2J" in shown.replace(b"\\x1B", b"\\x1b")
    assert shown.count(b"\x1b") == escapes
