"""kt-broker registers in a real ZooKeeper, under chroots beside a Kafka cluster's."""

import select
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from ktdev.errors import DevError
from ktdev.ports import HOST
from ktdev.zookeeper import znode_exists
from support import free_port, run, unique_name, wait_until


class Chroot:
    def __init__(self, kafka):
        self.port = kafka.layout.coordinator_port
        self.path = f"/{unique_name('kt')}/nested"
        self.connect = f"{HOST}:{self.port}{self.path}"
        self.settings = {"zookeeper.connect": self.connect}

    def has(self, node):
        return znode_exists(self.port, self.path + node)


def relay(client, target_port, done):
    with client, socket.create_connection((HOST, target_port)) as server, suppress(OSError):
        other = {client: server, server: client}
        while not done.is_set():
            for source in select.select(list(other), [], [], 0.05)[0]:
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)


@contextmanager
def forwarding(port, target_port):
    """Passes one connection at a time to another port, and cuts it at the end of the block."""
    done = threading.Event()

    def serve(listener):
        while not done.is_set():
            if select.select([listener], [], [], 0.05)[0]:
                relay(listener.accept()[0], target_port, done)

    with socket.create_server((HOST, port)) as listener:
        thread = threading.Thread(target=serve, args=[listener])
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


@pytest.fixture
def chroot(kafka3):
    return Chroot(kafka3)


def test_the_tools_find_it_until_it_stops(own_broker, chroot):
    broker = own_broker(chroot.settings | {"broker.id": 7})
    assert chroot.has("/brokers/ids/7")
    where = ["--zookeeper", chroot.connect, "--topic", "found"]
    run("kt-topics", *where, "--create")
    run("kt-produce", *where, input="one\n")
    assert run("kt-consume", *where, "--from-beginning", "--max-messages", 1).lines == ["one"]
    assert (broker.data / "found-0").is_dir()
    broker.stop()
    assert not chroot.has("/brokers/ids/7")


def test_after_a_kill_it_replaces_its_own_entry(own_broker, chroot):
    broker = own_broker(chroot.settings)
    broker.create_topic("kept")
    broker.kill()
    broker.port = free_port()
    broker.start()
    assert run("kt-topics", "--zookeeper", chroot.connect, "--list").lines == ["kept"]


def test_a_kafka_clusters_ensemble_is_refused_and_untouched(own_broker, kafka3):
    with pytest.raises(DevError, match="belongs to a Kafka cluster"):
        own_broker({"zookeeper.connect": kafka3.zookeeper, "broker.id": 7})
    for node in ("/brokers/ids/7", "/kt-broker"):
        assert not znode_exists(kafka3.layout.coordinator_port, kafka3.spec.chroot + node)


def test_two_brokers_cannot_share_a_chroot(own_broker, chroot):
    own_broker(chroot.settings)
    with pytest.raises(DevError, match="another broker"):
        own_broker(chroot.settings | {"broker.id": 2})
    assert chroot.has("/brokers/ids/1")


def test_it_serves_without_zookeeper_and_registers_once_that_is_back(own_broker, chroot):
    port = free_port()
    broker = own_broker({"zookeeper.connect": f"{HOST}:{port}{chroot.path}"})
    assert "will keep trying" in broker.log
    broker.create_topic("served")
    with forwarding(port, chroot.port):
        wait_until(lambda: "registered as broker" in broker.log)
    wait_until(lambda: broker.log.count("will keep trying") == 2)
    with forwarding(port, chroot.port):
        wait_until(lambda: broker.log.count("registered as broker") == 2)
        assert chroot.has("/brokers/ids/1")
