"""The avro source and sink: with each other, and with peers that misbehave."""

import hashlib
import socket
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from support import avro, free_port, run
from support.agent import check, flow, roll_sink, rolled_lines
from support.avro import FAILED, OK, Peer


def numbers(start, stop):
    return [str(number) for number in range(start, stop)]


def counter(total, port, **properties):
    """An agent that sends 0, 1, 2 and so on, which reach its channel in one piece."""
    seq = {"type": "seq", "totalEvents": total, "batchSize": min(total, 1000)}
    return flow(sources={"r1": seq}, sinks={"k1": avro.sink(port, **properties)})


@pytest.fixture
def collector(agent, tmp_path):
    def start(port=None, **properties):
        port, folder = port or free_port(), tmp_path / "out"
        sink = roll_sink(folder, **{"sink.serializer": properties.pop("serializer", "TEXT")})
        running = agent(flow(sources={"r1": avro.source(port, **properties)}, sinks={"k1": sink}))
        running.port, running.lines = port, lambda: rolled_lines(folder)
        return running

    return start


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


@pytest.mark.parametrize("compression", ["none", "deflate"])
def test_two_tiers_keep_every_event_in_order(agent, collector, compression):
    setting = {"compression-type": compression}
    last = collector(**setting)
    first = agent(counter(20000, last.port, **setting))
    last.wait_until(lambda: len(last.lines()) >= 20000)
    first.stop()
    assert "warning" not in last.stop().err
    assert last.lines() == numbers(0, 20000)


def test_handshake_is_repeated_until_the_client_is_known(collector):
    running = collector()
    stranger, ours = b"x" * 16, avro.batch("once")
    with Peer.connect(running.port, greet=False) as peer:
        reply = peer.ask(stranger + b"\0" + stranger + b"\0" + ours)
        protocol = reply[4:-18]
        identity = b"\2" + avro.text(protocol) + b"\2" + hashlib.md5(protocol).digest() + b"\0"
        assert reply == b"\4" + identity
        again = stranger + b"\2" + avro.text(protocol) + stranger + b"\0" + ours
        assert peer.ask(again) == b"\2" + identity + OK
        assert b"no such message" in peer.ask(avro.call("remove", b""))
        assert peer.ask(avro.batch()) == OK
    running.stop()
    assert running.lines() == ["once"]


def test_every_legal_encoding_is_read(collector):
    running = collector(serializer="HEADER_AND_TEXT")
    first = avro.event("a", [("k", "old"), ("k", "new")])
    many = avro.event("c", [("k", str(value)) for value in range(100)])
    sized_block = avro.number(-2) + avro.number(2 * len(first)) + first * 2
    message = avro.call("appendBatch", sized_block + avro.blocks([avro.event("b"), many]))
    with Peer.connect(running.port) as peer:
        for byte in avro.frame(9, b"", message[:5], b"", message[5:], b""):
            peer.socket.sendall(bytes([byte]))
        assert peer.receive() == (9, OK)
        assert peer.ask(avro.call("append", avro.event("", [("x", "")]))) == OK
    running.stop()
    assert running.lines() == ["{k=new} a", "{k=new} a", "{} b", "{k=99} c", "{x=} "]


def greeted(message):
    return avro.frame(1, avro.HELLO + message)


BAD_INPUT = {
    "over the limit of 4096": struct.pack(">III", 1, 1, 5000),
    "does not speak Avro RPC": b"GET / HTTP/1.1\r\n\r\n",
    "speaks TLS": b"\x16\x03\x01\x02\x00\x01\x00\x01",
    "compression-type must be the same": zlib.compress(greeted(avro.PING)),
    "the body is cut short": greeted(avro.batch("whole", "cut off")[:-4]),
    "negative length": greeted(avro.call("append", b"\0\1")),
    "more items than can follow": greeted(avro.call("appendBatch", avro.number(1 << 60))),
    "goes on after its end": greeted(avro.batch("one") + avro.event("two")),
}


@pytest.mark.parametrize("cause", BAD_INPUT)
def test_bad_input_costs_only_its_connection(collector, cause):
    running = collector(**{"kt.maxFrameBytes": 4096})
    with Peer.connect(running.port) as good, Peer.connect(running.port, greet=False) as bad:
        bad.socket.sendall(BAD_INPUT[cause])
        assert bad.hung_up()
        assert good.ask(avro.batch("good")) == OK
    assert cause in running.stop().err
    assert running.lines() == ["good"]


def test_client_that_reads_late_gets_every_reply_and_holds_up_nobody(collector):
    running = collector()
    stranger = b"x" * 16 + b"\0"  # each is answered with the protocol's text: 11 MB in all
    calls = b"".join(avro.frame(serial, stranger * 2) for serial in range(20000))
    with Peer.connect(running.port, greet=False) as late, ThreadPoolExecutor() as pool:
        sending = pool.submit(late.socket.sendall, calls)
        with Peer.connect(running.port) as prompt:
            assert all(prompt.ask(avro.PING) == b"" for _ in range(100))
        assert [late.receive()[0] for _ in range(20000)] == list(range(20000))
        sending.result()


def test_frame_limit_applies_after_inflating(collector):
    running = collector(**{"kt.maxFrameBytes": 4096, "compression-type": "deflate"})
    with Peer.connect(running.port, greet=False) as peer:
        peer.socket.sendall(zlib.compress(greeted(avro.batch("x" * 100000))))
        assert peer.hung_up()
    assert "over the limit of 4096" in running.stop().err


def test_unfinished_calls_share_a_limit(collector):
    running = collector(**{"kt.maxFrameBytes": 4 << 20})
    call = avro.frame(1, avro.call("remove", bytes(3 << 20)))
    with ExitStack() as stack:
        idle, *stuck = (stack.enter_context(Peer.connect(running.port)) for _ in range(13))
        idle.socket.sendall(call)
        idle.receive()
        for peer in stuck:
            with suppress(ConnectionError):
                peer.socket.sendall(call[:-1])
        running.wait_for_log("silent the longest")
        for peer in stuck:
            with suppress(ConnectionError):
                peer.socket.sendall(call[-1:])
        assert 0 < sum(peer.hung_up() for peer in stuck) < len(stuck)
        assert idle.ask(avro.batch("good")) == OK


def test_full_channel_refuses_a_batch_and_those_behind_it(agent):
    port = free_port()
    channel = {"type": "memory", "capacity": 3, "transactionCapacity": 3, "keep-alive": 0}
    stuck = avro.sink(free_port(), **{"batch-size": 1})
    conf = flow(sources={"r1": avro.source(port)}, channels={"c1": channel}, sinks={"k1": stuck})
    running = agent(conf, drain_ms=0)
    with Peer.connect(port) as peer:
        assert peer.ask(avro.batch(*"abcd")) == FAILED
        running.wait_for_log("raise the channel's transactionCapacity")
        calls = [avro.batch(*"ab"), avro.batch(*"cd"), avro.batch("e")]
        peer.socket.sendall(b"".join(avro.frame(*pair) for pair in enumerate(calls)))
        assert [peer.receive() for _ in calls] == [(0, OK), (1, FAILED), (2, FAILED)]
        assert peer.ask(avro.batch("c")) == OK


def test_source_promises_order_to_a_client_that_asks(collector):
    with Peer.connect(collector().port, greet=False) as peer:
        reply = peer.ask(avro.HELLO[:-1] + avro.IN_ORDER + avro.PING)
        assert reply == avro.WELCOME[:-1] + avro.IN_ORDER


def test_sink_sends_one_batch_at_a_time_without_that_promise(agent, listener):
    agent(counter(8, listener.getsockname()[1], **{"batch-size": 1}))
    with Peer.accept(listener) as peer:
        peer.send(peer.receive()[0], FAILED)
        assert peer.hung_up()


@pytest.mark.parametrize(("in_order", "window"), [(True, 0), (False, 4)])
def test_lone_sink_pipelines_and_resends_only_what_was_not_stored(
    agent, listener, in_order, window
):
    setting = {"batch-size": 2, "kt.maxInFlight": window}
    running = agent(counter(8, listener.getsockname()[1], **setting))
    batches = [avro.batch(*numbers(start, start + 2)) for start in range(0, 8, 2)]
    with Peer.accept(listener, in_order=in_order) as peer:
        serials, messages = zip(*(peer.receive() for _ in batches), strict=True)
        assert list(messages) == batches
        for index, status in [(3, OK), (0, FAILED), (1, OK), (2, avro.UNKNOWN)]:
            peer.send(serials[index], status)
        assert peer.hung_up()
    with Peer.accept(listener) as peer:
        for expected in (batches[0], batches[2]):
            serial, message = peer.receive()
            assert message == expected
            peer.send(serial, OK)
        assert "the peer refused a batch" in running.stop().err
        assert peer.hung_up()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"", "no answer within 1000 ms"),
        (avro.frame(99, OK), "which is not open"),
        (avro.frame(2, b"\0\0"), "malformed Avro reply"),
        (avro.frame(2, b"\0\1\0" + avro.text("disk on fire")), "disk on fire"),
    ],
    ids=["silence", "stray", "short", "error"],
)
def test_sink_sends_again_after_a_bad_answer(agent, listener, reply, cause):
    running = agent(counter(1, listener.getsockname()[1], **{"request-timeout": 1000}))
    for answer in (reply, avro.frame(2, OK)):
        with Peer.accept(listener) as peer:
            assert peer.receive() == (2, avro.batch("0"))
            peer.socket.sendall(answer)
            running.wait_for_log(cause)
    running.stop()


def test_hung_peer_does_not_hold_up_the_stop(agent, listener):
    conf = counter(5, listener.getsockname()[1], **{"request-timeout": 3600000})
    running = agent(conf, drain_ms=0)
    with Peer.accept(listener) as peer:
        peer.receive()
        running.stop(status=1)


def test_sink_reconnects_at_its_interval(agent, listener):
    seq = {"type": "seq", "batchSize": 100}
    sink = avro.sink(listener.getsockname()[1], **{"reset-connection-interval": 1})
    running = agent(flow(sources={"r1": seq}, sinks={"k1": sink}))
    answered = 0
    with Peer.accept(listener) as peer, pytest.raises(struct.error):
        while True:
            peer.send(peer.receive()[0], OK)
            answered += 1
    with Peer.accept(listener) as peer:
        assert peer.receive()[1] == avro.batch(*numbers(answered * 100, answered * 100 + 100))
        assert "warning" not in running.log


def test_large_events_are_split_to_fit_a_frame(agent, collector):
    port, next_port = free_port(), free_port()
    relay = agent(flow(sources={"r1": avro.source(port)}, sinks={"k1": avro.sink(next_port)}))
    lines = [letter * (7 << 20) for letter in "abc"]
    run("kt-agent", "avro-client", "-H", "127.0.0.1", "-p", port, input="\n".join(lines))
    last = collector(next_port, **{"kt.maxFrameBytes": 17 << 20})
    relay.stop()
    last.stop()
    assert last.lines() == lines


@pytest.mark.parametrize(
    ("source", "sink", "cause"),
    [
        ({"ssl": True}, {}, "set keystore"),
        ({"ipFilter": True}, {}, "set ipFilterRules"),
        ({}, {"batch-size": 1001}, "transactionCapacity"),
    ],
)
def test_what_cannot_be_honoured_is_a_fault(tmp_path, source, sink, cause):
    conf = flow(sources={"r1": avro.source(1, **source)}, sinks={"k1": avro.sink(2, **sink)})
    result = check(tmp_path, conf, status=None)
    assert result.status != 0
    assert cause in result.err
