"""The fault campaign's proxy loses the replies that a fault waits for, whenever it is muted."""

from types import SimpleNamespace

import pytest

from ktdev.ports import HOST, free_port
from ktdev.wait import wait_until
from support.campaign.proxy import Proxy
from support.wire import Client


@pytest.fixture
def proxy(kt_broker):
    ports = {"proxy": free_port(), "proxied": int(kt_broker.bootstrap.rsplit(":", 1)[1])}
    cluster = SimpleNamespace(
        layout=SimpleNamespace(ports=[ports]), address=lambda name: f"{HOST}:{ports[name]}"
    )
    with Proxy(cluster) as started:
        yield started


def test_a_client_that_connects_to_a_muted_broker_gets_as_far_as_a_produce(proxy):
    with Client(proxy.bootstrap, client_id="late") as client:
        with proxy.losing_replies(1):
            assert client.call("ApiVersions", 0)["error_code"] == 0
            client.send("Produce", 9, acks=-1, timeout_ms=30_000, topic_data=[])
            wait_until(lambda: "late" in proxy.deafened, "the reply to be lost")

        # The next reply would reveal the gap, so the proxy hangs up instead.
        client.send("ApiVersions", 0)
        with pytest.raises(ConnectionError):
            client.receive()
