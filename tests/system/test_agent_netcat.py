"""The netcat source."""

import re
import socket
import subprocess
from contextlib import ExitStack

import pytest

from support import free_port
from support.agent import flow, netcat, roll_sink, rolled_lines

TOO_LONG = "FAILED: Event exceeds the maximum length (5 chars, including newline)"


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def listening(agent, port, tmp_path):
    """Starts an agent, whose `delivered()` stops it and returns the bodies."""

    def start(properties=None):
        source = {"type": "netcat", "bind": "127.0.0.1", "port": port} | (properties or {})
        sink = roll_sink(tmp_path / "out", **{"sink.batchSize": 1000})
        running = agent(flow(sources={"r1": source}, sinks={"k1": sink}), drain_ms=100_000)
        running.delivered = lambda: running.stop() and rolled_lines(tmp_path / "out")
        return running

    return start


@pytest.fixture
def connect(port):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(socket.create_connection(("127.0.0.1", port), 120))


def read_to_end(peer):
    with peer.makefile() as answers:
        return answers.read().splitlines()


def test_each_line_is_answered_and_keeps_its_cr(listening, port):
    running = listening()
    assert netcat(port, ["one", "", "two\r"]) == ["OK"] * 3
    assert running.delivered() == ["one", "", "two\r"]


def test_half_lines_of_two_peers_stay_apart(listening, connect):
    running = listening()
    first, second = connect(), connect()
    for peer, text in [
        (first, b"1\nfi"),
        (second, b"2\nsec"),
        (first, b"rst\n"),
        (second, b"ond\n"),
    ]:
        peer.sendall(text)
        assert peer.recv(3) == b"OK\n"
    assert running.delivered() == ["1", "2", "first", "second"]


def test_an_unfinished_line_is_refused_with_a_warning(listening, connect):
    running = listening()
    peer = connect()
    peer.sendall(b"whole\nhalf")
    peer.shutdown(socket.SHUT_WR)
    assert read_to_end(peer) == ["OK"]
    assert running.delivered() == ["whole"]
    assert "ended inside a line" in running.log


def test_a_long_line_costs_only_its_own_connection(listening, port, connect):
    running = listening({"max-line-length": 5})
    bystander = connect()
    assert netcat(port, ["1234", "éééé", "12345", "late"]) == ["OK", "OK", TOO_LONG]
    for endless in (b"12345", b"x" * 1_000_000, b"\x80" * 100):
        peer = connect()
        peer.sendall(endless)
        assert read_to_end(peer) == [TOO_LONG]
    bystander.sendall(b"fine\n")
    assert bystander.recv(3) == b"OK\n"
    assert running.delivered() == ["1234", "éééé", "fine"]


def test_another_encoding_is_converted(listening, connect):
    running = listening({"encoding": "GBK", "max-line-length": 5})
    peer = connect()
    peer.sendall("日志文件\n\n".encode("gbk") + b"a\xff\n12345\n")
    assert read_to_end(peer) == ["OK", "OK", "OK", TOO_LONG]
    assert running.delivered() == ["日志文件", "", "a\ufffd"]


def test_answers_can_be_turned_off(listening, port):
    running = listening({"ack-every-event": False})
    assert netcat(port, "ab") == []
    assert running.delivered() == ["a", "b"]


def test_a_peer_that_reads_its_answers_late_gets_them_all(agent, port):
    count = 2_000_000  # more answers than the sockets' buffers hold
    source = {"type": "netcat", "bind": "127.0.0.1", "port": port}
    running = agent(flow(sources={"r1": source}, sinks={"k1": {"type": "null", "batchSize": 1000}}))
    with socket.create_connection(("127.0.0.1", port), 120) as peer, peer.makefile("rb") as answers:
        peer.sendall(b"\n" * count)
        peer.shutdown(socket.SHUT_WR)
        assert answers.read() == b"OK\n" * count
    assert f"{count} events accepted, {count} delivered" in running.stop().err


def test_no_line_is_acknowledged_that_found_no_room(agent, port, connect):
    source = {"type": "netcat", "bind": "127.0.0.1", "port": port}
    channels = {"c1": {"type": "memory"}}
    conf = flow(sources={"r1": source}, channels=channels, sinks={"k1": {"type": "logger"}})
    running = agent(conf, drain_ms=50, stdout=subprocess.PIPE)
    peer = connect()
    peer.sendall(b"line\n" * 5000)
    assert running.process.popen.stdout.read(1)
    log = running.stop(status=1).err
    *acknowledged, last = read_to_end(peer)
    assert last == "FAILED: The agent stopped while its channel was full"
    assert len(acknowledged) <= int(re.search(r"(\d+) events accepted", log)[1])
    assert "found no room in a channel" in log
