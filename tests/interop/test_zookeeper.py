"""Finding a cluster through a real ZooKeeper, and reading it there when no broker is up."""

import signal
import socket

import pytest

from ktdev.layout import write_properties
from ktdev.ports import HOST, free_port
from ktdev.wait import wait_until
from ktdev.zookeeper import znode_exists
from support import run


def topics(zookeeper, *arguments, **options):
    return run("kt-topics", "--zookeeper", zookeeper, *arguments, **options)


def test_an_old_tutorial_works_as_typed(kafka3, topic):
    zookeeper = kafka3.zookeeper
    topics(zookeeper, "--create", "--replication-factor", 1, "--partitions", 1, "--topic", topic)
    run("kt-produce", "--zookeeper", zookeeper, "--topic", topic, input="one\ntwo\n")
    everything = ["--topic", topic, "--from-beginning", "--max-messages", 2]
    assert run("kt-consume", "--zookeeper", zookeeper, *everything).lines == ["one", "two"]
    topics(zookeeper, "--delete", "--topic", topic)
    assert topic not in topics(zookeeper, "--list").lines


def test_the_direct_engine_finds_its_brokers_there(kafka3, topic):
    kafka3.create_topic(topic)
    where = ["--zookeeper", kafka3.zookeeper, "--topic", topic]
    run("kt-produce", *where, "--engine", "direct", input="one\n")
    assert run("kt-consume", *where, "--from-beginning", "--max-messages", 1).lines == ["one"]


@pytest.mark.parametrize("spelling", ["{zookeeper}/", "{dead},{zookeeper}"])
def test_other_spellings_of_the_address_work_quietly(kafka3, topic, spelling):
    kafka3.create_topic(topic)
    address = spelling.format(zookeeper=kafka3.zookeeper, dead=f"{HOST}:{free_port()}")
    result = topics(address, "--list")
    assert topic in result.lines
    assert result.err == ""


@pytest.mark.parametrize("listener", ["tls", "sasl", "sasl_tls"])
def test_the_listener_follows_security_protocol(kafka3, topic, tmp_path, listener):
    path = write_properties(tmp_path / "client.properties", kafka3.client_settings(listener))
    topics(kafka3.zookeeper, "--command-config", path, "--create", "--topic", topic)
    assert topic in topics(kafka3.zookeeper, "--list").lines


def test_a_forgotten_chroot_is_suggested(kafka3):
    server = kafka3.zookeeper.partition("/")[0]
    assert "add the chroot /kafka" in topics(server, "--list", status=1).err
    assert "holds no Kafka cluster" in topics(f"{server}/other", "--list", status=1).err


def test_a_broker_given_as_zookeeper(kafka3):
    error = topics(kafka3.bootstrap, "--list", status=1).err
    assert "is not ZooKeeper" in error
    assert "--bootstrap-server" in error


def test_zookeeper_that_is_down_is_reported_in_one_line():
    address = f"{HOST}:{free_port()}"
    [line] = topics(address, "--list", status=1).err.splitlines()
    assert f"cannot connect to ZooKeeper at {address}: connection refused" in line


def test_zookeeper_that_never_answers():
    with socket.create_server((HOST, 0)) as silent:
        address = f"{HOST}:{silent.getsockname()[1]}"
        assert f"ZooKeeper at {address}: no answer" in topics(address, "--list", status=1).err


def test_topics_are_read_from_the_znodes_when_no_broker_is_up(own_kafka, tmp_path):
    kafka = own_kafka(version=3)
    kafka.create_topic("orders", 2, 1, config={"retention.ms": "1234567"})
    tls = write_properties(tmp_path / "tls.properties", {"security.protocol": "SSL"})
    refusal = topics(
        kafka.zookeeper, "--command-config", tls, "--create", "--topic", "a", status=None
    )
    assert "has no SSL listener, only PLAINTEXT" in refusal.err

    # Killed, so that the state znodes still name it as leader.
    kafka.kill_broker(1, signal.SIGKILL)
    wait_until(lambda: not znode_exists(kafka.layout.coordinator_port, "/brokers/ids/1"))

    assert topics(kafka.zookeeper, "--list").lines == ["orders"]
    summary, *partitions = topics(kafka.zookeeper, "--describe", "--topic", "orders").lines
    assert "PartitionCount: 2\tReplicationFactor: 1\tConfigs: retention.ms=1234567" in summary
    assert len(partitions) == 2
    assert all("Leader: none\tReplicas: 1\tIsr: 1" in line for line in partitions)

    refusal = run(
        "kt-produce", "--zookeeper", kafka.zookeeper, "--topic", "orders", input="a\n", status=1
    )
    assert "no broker is registered" in refusal.err
