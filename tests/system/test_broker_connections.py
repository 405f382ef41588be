"""A client's bad input or bad manners cost kt-broker that one connection and nothing more.

Requests are packed by hand here, since most of them are not what any encoder would write.
"""

import contextlib
import os
import random
import re
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import run, wait_until

MIB = 1 << 20
PRODUCE, FETCH, METADATA, API_VERSIONS = 0, 1, 3, 18


def frame(key, version, body=b"", correlation=1):
    return struct.pack(">ihhih", 10 + len(body), key, version, correlation, -1) + body


def one_partition(topic):
    return struct.pack(">ih", 1, len(topic)) + topic.encode() + struct.pack(">ii", 1, 0)


def fetch(topic, offset=0, wait_ms=0, correlation=1):
    limits = struct.pack(">iiiib", -1, wait_ms, 1, 50 * MIB, 0)
    body = limits + one_partition(topic) + struct.pack(">qi", offset, 50 * MIB)
    return frame(FETCH, 4, body, correlation)


def fetched_records(response, topic):
    return response[48 + len(topic) :]


def produce(topic, batch, acks=-1, correlation=1):
    body = struct.pack(">hhi", -1, acks, 30000) + one_partition(topic)
    return frame(PRODUCE, 3, body + struct.pack(">i", len(batch)) + batch, correlation)


def produced(response, topic):
    """Returns the error code and the offset."""
    return struct.unpack_from(">hq", response, 18 + len(topic))


class Client:
    def __init__(self, broker, receive_buffer=None):
        self.socket = socket.socket()
        self.socket.settimeout(60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.connect(("127.0.0.1", broker.port))
        self.send = self.socket.sendall

    def read(self, size):
        data = bytearray()
        while len(data) < size:
            piece = self.socket.recv(size - len(data))
            assert piece, "the broker closed the connection"
            data += piece
        return bytes(data)

    def response(self):
        """Returns the next one, from its correlation id on."""
        return self.read(int.from_bytes(self.read(4), "big"))

    def ask(self, request):
        self.send(request)
        return self.response()

    def is_served(self):
        return self.ask(frame(API_VERSIONS, 0, correlation=7))[:6] == struct.pack(">ih", 7, 0)

    def is_closed(self):
        """Waits for the end of the connection; false if a byte comes instead."""
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def flood(self, request):
        """Repeats a request without reading, until the broker stops taking it."""
        self.socket.settimeout(0.5)
        with contextlib.suppress(TimeoutError, ConnectionError):
            for _ in range(10000):
                self.send(request * 1000)
            pytest.fail("the broker never pushed back")


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:

        def opened(broker, **options):
            client = Client(broker, **options)
            stack.enter_context(client.socket)
            return client

        yield opened


@pytest.fixture
def measured_broker(own_broker, monkeypatch):
    """As own_broker, but ASan does not hold on to freed memory, which would hide the real use."""
    options = os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=0:thread_local_quarantine_size_kb=0"
    monkeypatch.setenv("ASAN_OPTIONS", options)
    return own_broker


def peak_mib(broker):
    status = Path(f"/proc/{broker.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def descriptors(broker):
    return len(os.listdir(f"/proc/{broker.pid}/fd"))


def fill(broker, topic, lines):
    broker.create_topic(topic)
    run("kt-produce", "--bootstrap-server", broker.bootstrap, "--topic", topic, input=lines)


def batch_of(broker, connect, topic, value):
    """Returns a batch that may be produced any number of times, and leaves it at offset 0."""
    broker.create_topic(topic)
    run("kcat", "-P", "-b", broker.bootstrap, "-t", topic, input=value)
    return fetched_records(connect(broker).ask(fetch(topic)), topic)


def test_bad_requests_close_their_connection_with_the_cause(own_broker, connect):
    broker = own_broker({"socket.request.max.bytes": 100000})
    bystander = connect(broker)
    for request, cause in [
        (struct.pack(">i", -1), "-1 is not the size"),
        (struct.pack(">i", 0), "0 is not the size"),
        (struct.pack(">i", 100001), "socket.request.max.bytes (100000)"),
        (b"GET / HTTP/1.1\r\n\r\n", "HTTP"),
        (b"\x16\x03\x01\x02\x00\x01", "TLS"),
        (frame(999, 0), "API key 999"),
        (frame(-2, 0), "API key -2"),
        (frame(METADATA, 99), "99"),
        (frame(METADATA, 1, struct.pack(">i", 2**31 - 1)), "topics"),
        (frame(FETCH, 4, b"\0" * 5), "max_wait_ms"),
    ]:
        client = connect(broker)
        assert client.ask(frame(API_VERSIONS, 0) + request), "what came before is still answered"
        assert client.is_closed()
        assert cause in broker.log.splitlines()[-1]
        assert bystander.is_served()


def test_mangled_requests_leave_nothing_behind(own_broker, connect):
    broker = own_broker()
    batch = batch_of(broker, connect, "t", "x")
    samples = [produce("t", batch, acks=1), fetch("t"), frame(METADATA, 1, b"\xff" * 4)]
    before = descriptors(broker)
    chance = random.Random(4)
    for _ in range(600):
        request = bytearray(chance.choice(samples))
        request[chance.randrange(len(request))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
        with socket.create_connection(("127.0.0.1", broker.port)) as client:
            client.sendall(request[: chance.choice([None, None, chance.randrange(len(request))])])
    assert connect(broker).is_served()
    wait_until(lambda: descriptors(broker) <= before + 4, "the connections to close")
    assert broker.log.count("the connection from") == 50, "warnings are limited"


def test_a_too_new_api_versions_request_learns_what_to_try(kt_broker, connect):
    client = connect(kt_broker)
    response = client.ask(frame(API_VERSIONS, 99, b"anything", correlation=5))
    assert struct.unpack(">ihihhh", response) == (5, 35, 1, API_VERSIONS, 0, 4)
    assert client.ask(frame(API_VERSIONS, 3, b"\0\3a!\x021\0"))[4:6] == struct.pack(">h", 42)
    assert client.is_served()


def test_requests_may_come_byte_by_byte(kt_broker, connect):
    client, bystander = connect(kt_broker), connect(kt_broker)
    for byte in frame(API_VERSIONS, 0, correlation=1) + frame(METADATA, 1, bytes(4), 2):
        client.send(bytes([byte]))
        assert bystander.is_served()
    assert [client.response()[3] for _ in range(2)] == [1, 2]


def test_pipelined_requests_are_answered_in_order_after_a_half_close(kt_broker, connect, topic):
    batch = batch_of(kt_broker, connect, topic, "x" * 3000)
    chance = random.Random(4)
    all_acks = [chance.choice([-1, -1, 1, 0]) for _ in range(600)]
    client = connect(kt_broker)
    for number, acks in enumerate(all_acks, 1):
        client.send(produce(topic, batch, acks, number))
    client.send(fetch(topic, offset=600, correlation=601))
    client.socket.shutdown(socket.SHUT_WR)
    for number, acks in enumerate(all_acks, 1):
        if acks != 0:
            response = client.response()
            assert response[:4] == struct.pack(">i", number)
            assert produced(response, topic) == (0, number)
    assert fetched_records(client.response(), topic)[8:] == batch[8:]
    assert client.is_closed()


def test_a_parked_fetch_holds_back_later_requests(kt_broker, connect, topic):
    batch = batch_of(kt_broker, connect, topic, "x")
    waiter, producer = connect(kt_broker), connect(kt_broker)
    waiter.send(fetch(topic, 1, wait_ms=60000) + produce(topic, batch) * 100)
    assert producer.is_served()
    assert produced(producer.ask(produce(topic, batch)), topic) == (0, 1)
    assert fetched_records(waiter.response(), topic)
    assert [produced(waiter.response(), topic)[1] for _ in range(100)] == list(range(2, 102))


def test_stalled_requests_cannot_keep_memory_from_others(measured_broker, connect):
    broker = measured_broker({"queued.max.request.bytes": 2 * MIB})
    before = peak_mib(broker)
    batch = batch_of(broker, connect, "t", "x" * 900000)
    announcement = struct.pack(">ih", 100 * MIB, PRODUCE)
    for _ in range(100):
        connect(broker).send(announcement + b"x")
    hog = connect(broker)
    hog.send(announcement + bytes(12 * MIB))
    assert connect(broker).is_served()
    assert produced(connect(broker).ask(produce("t", batch)), "t") == (0, 1)
    assert hog.is_closed()
    assert broker.log.count("others need the memory") == 1
    assert peak_mib(broker) - before < 35


def test_producers_take_turns_with_a_small_budget(measured_broker, connect):
    broker = measured_broker({"queued.max.request.bytes": MIB})
    before = peak_mib(broker)
    request = produce("t", batch_of(broker, connect, "t", "x" * 900000), acks=1)

    def send_some(client):
        return [produced(client.ask(request), "t") for _ in range(3)]

    with ThreadPoolExecutor(40) as pool:
        answers = list(pool.map(send_some, [connect(broker) for _ in range(40)]))
    assert sorted(one for some in answers for one in some) == [(0, n) for n in range(1, 121)]
    assert peak_mib(broker) - before < 15


def test_clients_that_never_read_cannot_grow_memory(measured_broker, connect):
    broker = measured_broker(
        {"socket.send.buffer.bytes": 65536, "socket.receive.buffer.bytes": 65536}
    )
    before = peak_mib(broker)
    fill(broker, "t", ("x" * 999 + "\n") * 5000)
    broker.create_topic("wide", 2000)
    requests = [frame(API_VERSIONS, 0), fetch("t"), frame(METADATA, 1, b"\xff" * 4)] * 4
    with ThreadPoolExecutor(len(requests)) as pool:
        list(pool.map(Client.flood, [connect(broker) for _ in requests], requests))
    assert len(fetched_records(connect(broker).ask(fetch("t")), "t")) > 5000 * 999
    assert peak_mib(broker) - before < 25


def test_a_slow_consumer_gets_every_byte_even_of_a_deleted_topic(own_broker, connect):
    broker = own_broker({"socket.send.buffer.bytes": 16384})
    fill(broker, "t", "".join(f"{number:999}\n" for number in range(3000)))
    stored = b"".join(path.read_bytes() for path in sorted(broker.data.glob("t-0/*.log")))
    slow = connect(broker, receive_buffer=8192)
    slow.send(fetch("t"))
    size = int.from_bytes(slow.read(4), "big")
    run("kt-topics", "--bootstrap-server", broker.bootstrap, "--delete", "--topic", "t")
    assert fetched_records(slow.read(size), "t") == stored
    assert slow.is_served()


def test_idle_and_abandoned_connections_are_closed_but_not_waiting_ones(own_broker, connect):
    broker = own_broker({"connections.max.idle.ms": 2000})
    batch = batch_of(broker, connect, "t", "x")
    waiter = connect(broker)
    waiter.send(fetch("t", 1, wait_ms=60000))
    gone, stalled, idle = (connect(broker) for _ in range(3))
    gone.send(fetch("t", 1, wait_ms=2**31 - 1))
    gone.socket.shutdown(socket.SHUT_WR)
    stalled.send(fetch("t")[:-1])
    assert [client.is_closed() for client in (idle, stalled, gone)] == [True] * 3
    connect(broker).ask(produce("t", batch))
    assert fetched_records(waiter.response(), "t")


@pytest.mark.parametrize("limit", ["max.connections", "max.connections.per.ip"])
def test_connections_over_the_limit_are_refused(own_broker, connect, limit):
    broker = own_broker({limit: 2})
    first, second, third = (connect(broker) for _ in range(3))
    assert third.is_closed()
    assert f"{limit} is reached" in broker.log
    first.socket.shutdown(socket.SHUT_WR)
    assert first.is_closed()
    assert second.is_served()
    assert connect(broker).is_served()


def test_many_connections_leave_descriptors_for_the_logs(measured_broker, connect):
    broker = measured_broker()
    before = peak_mib(broker)
    batch = batch_of(broker, connect, "t", "x")
    broker.stop()
    broker.start(wrapper=["prlimit", "--nofile=1200"])
    clients = [connect(broker) for _ in range(700)]
    assert all(client.is_closed() for client in clients[600:])
    assert all(client.is_served() for client in clients[:600])
    assert produced(clients[0].ask(produce("t", batch)), "t") == (0, 1)
    assert "ulimit -n" in broker.log
    assert peak_mib(broker) - before < 10


def test_a_stop_answers_every_write_that_it_keeps(own_broker, connect):
    broker = own_broker()
    batch = batch_of(broker, connect, "t", "x")
    parked, client = connect(broker), connect(broker)
    parked.send(fetch(broker.create_topic("quiet"), wait_ms=60000))
    client.ask(produce("t", batch) * 400)
    broker.restart()
    answered = 1
    with contextlib.suppress(AssertionError, ConnectionResetError):
        while client.response():
            answered += 1
    assert produced(connect(broker).ask(produce("t", batch)), "t") == (0, answered + 1)
    assert parked.is_closed()
