"""Each way of failing to connect to Apache Kafka is reported with its cause and remedy."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from ktdev.admin import create_topic
from ktdev.layout import write_properties
from ktdev.ports import HOST, free_port
from ktdev.wait import wait_until
from support import run

TOOLS = {
    "kt-topics": ["--describe"],
    "kt-produce": [],
    "kt-produce direct": ["--producer-property", "kt.engine=direct"],
    "kt-consume": ["--from-beginning", "--until-end"],
}
BOTH_ENGINES = ("kt-topics", "kt-produce direct")
on_both_engines = pytest.mark.parametrize("tool", BOTH_ENGINES)


def failure(address, *arguments, tool="kt-topics", topic="events"):
    """Returns the error of a tool that has to fail."""
    command = [tool.split()[0], "--bootstrap-server", address, "--topic", topic, *TOOLS[tool]]
    result = run(*command, *arguments, input="a line\n", status=1)
    assert not result.stdout
    assert "%3|" not in result.err, "librdkafka's log is hidden"
    return result.err


@pytest.fixture
def failure_with(tmp_path):
    def attempt(address, settings, **options):
        path = write_properties(tmp_path / "client.properties", settings)
        error = failure(address, "--command-config", path, **options)
        assert address in error
        return error

    return attempt


@pytest.mark.parametrize("tool", TOOLS)
def test_nothing_listens(tool):
    address = f"{HOST}:{free_port()}"
    assert f"cannot connect to {address}: connection refused" in failure(address, tool=tool)


def test_a_peer_that_never_answers():
    with socket.create_server((HOST, 0)) as silent, ThreadPoolExecutor() as pool:
        address = f"{HOST}:{silent.getsockname()[1]}"
        for error in pool.map(lambda tool: failure(address, tool=tool), BOTH_ENGINES):
            assert f"cannot connect to {address}: no answer" in error


def test_one_good_bootstrap_address_is_enough(kafka4):
    servers = f"{HOST}:{free_port()},{kafka4.bootstrap}"
    assert run("kt-topics", "--bootstrap-server", servers, "--list").err == ""


@on_both_engines
def test_zookeeper_given_as_a_broker(kafka3, tool):
    error = failure(kafka3.zookeeper.partition("/")[0], tool=tool)
    assert "that is ZooKeeper, not a broker" in error
    assert "--zookeeper" in error


@pytest.mark.parametrize(
    ("listener", "client", "expected"),
    [
        ("tls", None, "the listener expects TLS, but security.protocol is PLAINTEXT"),
        ("sasl_tls", "sasl", "is SASL_PLAINTEXT; set it to SASL_SSL"),
        ("sasl", None, "expects a SASL login does; set security.protocol to SASL_PLAINTEXT"),
        ("sasl_tls", "tls", "expects a SASL login does; set security.protocol to SASL_SSL"),
        ("plaintext", "tls", "hung up during the TLS handshake"),
        ("plaintext", "sasl", "the listener takes no SASL login"),
        ("mtls", "tls", "requires a client certificate"),
    ],
)
@on_both_engines
def test_the_wrong_protocol_for_the_listener(
    kafka4, failure_with, tool, listener, client, expected
):
    settings = kafka4.client_settings(client) if client else {}
    assert expected in failure_with(kafka4.address(listener), settings, tool=tool)


@on_both_engines
def test_an_untrusted_certificate(kafka4, failure_with, tool):
    error = failure_with(kafka4.address("tls"), {"security.protocol": "SSL"}, tool=tool)
    assert "its certificate is not trusted" in error
    assert "ssl.truststore.location" in error


@on_both_engines
def test_a_certificate_for_another_host(kafka4, failure_with, tool):
    address = kafka4.address("tls").replace(HOST, "localhost")
    error = failure_with(address, kafka4.client_settings("tls"), tool=tool)
    assert "its certificate is not for the host name 'localhost'" in error


@pytest.mark.parametrize("tool", TOOLS)
def test_a_wrong_password(kafka4, failure_with, tool):
    settings = kafka4.client_settings("sasl", mechanism="PLAIN") | {
        "sasl.jaas.config": "org.apache.kafka.common.security.plain.PlainLoginModule required "
        'username="app" password="not-the-secret";'
    }
    error = failure_with(kafka4.address("sasl"), settings, tool=tool)
    assert "the SASL login failed" in error
    assert "check the user name and password" in error
    assert "not-the-secret" not in error


def test_scram_with_kafka_4_works_or_blames_librdkafka(kafka4, tmp_path):
    settings = kafka4.client_settings("sasl", mechanism="SCRAM-SHA-256")
    path = write_properties(tmp_path / "client.properties", settings)
    cluster = ["--bootstrap-server", kafka4.address("sasl"), "--command-config", path]
    result = run("kt-topics", *cluster, "--list", status=None)
    assert result.status == 0 or "cannot do SCRAM with Kafka 4.x" in result.err


def test_an_advertised_address_that_does_not_answer(own_kafka, topic):
    advertised = f"{HOST}:{free_port()}"
    kafka = own_kafka(settings={"advertised.listeners": f"PLAINTEXT://{advertised}"})
    create_topic(kafka.bootstrap, topic, (1, 1), {})
    wait_until(lambda: topic in kafka.metadata().topics)
    for tool in TOOLS:
        error = failure(kafka.bootstrap, tool=tool, topic=topic)
        assert f"broker 1 at its advertised address {advertised}" in error
        assert "advertised.listeners" in error
