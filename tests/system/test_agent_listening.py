"""The http and syslog sources: where they keep what Flume loses, their limits, and TLS."""

import re
import signal
import ssl

import pytest

from ktdev.signals import send_signal
from support import free_port
from support.agent import check, flow, roll_sink, rolled_lines
from support.certificates import create_certificates
from support.listening import http_source, post, send_datagrams, send_stream, syslog_source

TINY = {"c1": {"type": "memory", "capacity": 5, "transactionCapacity": 5, "keep-alive": 0}}


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def shipping(agent, tmp_path):
    """Starts a source. The agent's `delivered` stops it, and returns the lines that it wrote."""

    def start(source, layout="TEXT", **parts):
        sink = roll_sink(tmp_path / "out", **{"sink.serializer": layout, "sink.batchSize": 5})
        running = agent(flow(sources={"r1": source}, sinks={"k1": sink}, **parts))

        def delivered():
            running.stop()
            return rolled_lines(tmp_path / "out")

        running.delivered = delivered
        return running

    return start


@pytest.fixture
def keys(tmp_path):
    """A server's properties, and a client's context that trusts it."""
    create_certificates(tmp_path)
    properties = {"ssl": True, "keystore": tmp_path / "server.pem", "keystore-type": "PEM"}
    return properties, ssl.create_default_context(cafile=tmp_path / "ca.crt")


def test_a_full_channel_stalls_syslog_over_tcp_and_loses_nothing(shipping, port, tmp_path):
    running = shipping(syslog_source("tcp", port), channels=TINY)
    bodies = [f"line {number}" for number in range(500)]
    send_stream(port, "\n".join(f"<13>1 - web {body}" for body in bodies).encode())
    running.wait_until(lambda: rolled_lines(tmp_path / "out") == bodies)


@pytest.mark.parametrize("protocol", ["tcp", "udp"])
def test_a_stop_takes_the_messages_that_have_arrived(shipping, port, protocol):
    running = shipping(syslog_source(protocol, port))
    send_signal(running.pid, signal.SIGSTOP)
    data = b"<13>1 - web first\nsecond \xff"
    if protocol == "tcp":
        send_stream(port, data)
    else:
        send_datagrams(port, [data, b""])
    send_signal(running.pid, signal.SIGTERM)
    send_signal(running.pid, signal.SIGCONT)
    running.process.finish()
    assert rolled_lines(running.conf.parent / "out") == ["first", "second \udcff"]


def test_lost_datagrams_are_counted(shipping, port):
    running = shipping(syslog_source("udp", port, **{"kt.receiveBufferBytes": 4096}))
    send_signal(running.pid, signal.SIGSTOP)
    send_datagrams(port, [b"<13>1 - web text"] * 5000)
    send_signal(running.pid, signal.SIGCONT)
    kept = len(running.delivered())
    lost = sum(map(int, re.findall(r"(\d+) datagrams were lost", running.log)))
    assert lost > 0
    assert kept + lost == 5000


def test_a_stamp_keeps_its_zone_and_fraction_and_no_header_is_inherited(shipping, port):
    running = shipping(syslog_source("tcp", port), "HEADER_AND_TEXT")
    send_stream(port, b"<13>1 1970-01-01T02:00:01.5+02:00 web a\n<14>b\n")
    assert running.delivered() == [
        "{Facility=1, Severity=5, priority=13, version=1, timestamp=1500, host=web} a",
        "{Facility=1, Severity=6} <14>b",
    ]


def test_a_port_number_serves_tcp_and_udp_but_not_two_agents(agent, port):
    sources = {protocol: syslog_source(protocol, port) for protocol in ("tcp", "udp")}
    sinks = {"k1": {"type": "null"}}
    agent(flow(sources=sources, sinks=sinks))
    second = agent(flow(sources={"udp": sources["udp"]}, sinks=sinks), wait=False)
    assert "already in use" in second.process.finish(1).err


def test_a_refused_request_says_why_and_leaves_no_event(shipping, port):
    running = shipping(http_source(port, **{"kt.maxBodyBytes": 100}))
    status, text = post(port, '[{"body":"a"},{"body" "b"}]')
    assert (status, text.strip()) == (400, "invalid JSON at byte 22: expected :")
    assert post(port, "")[0] == 400
    assert post(port, '[{"x":' + "[" * 80)[0] == 400
    assert post(port, '[{"body":"' + "a" * 100 + '"}]')[0] == 413
    assert post(port, '[{"body":"a"}]', method="PUT")[0] == 405
    assert post(port, '[{"body":"café"}]', "application/x-www-form-urlencoded")[0] == 200
    assert running.delivered() == ["café"]


def test_a_full_channel_is_answered_with_503(agent, port):
    running = agent(flow(sources={"r1": http_source(port)}, channels=TINY, sinks={}), drain_ms=0)
    three = '[{"body":"a"},{"body":"b"},{"body":"c"}]'
    assert [post(port, three)[0] for _ in range(2)] == [200, 503]
    assert "3 events accepted" in running.stop(status=1).err


def test_reading_ends_at_more_events_than_a_channel_could_take(shipping, port):
    running = shipping(http_source(port))
    status, text = post(port, "[" + "{}," * 250_001 + "never read")
    assert status == 503
    assert "more than 250000 events" in text
    assert running.delivered() == []


def test_a_filter_lets_a_request_exceed_the_transaction_capacity(shipping, port):
    keep = {"interceptors": "i", "interceptors.i.type": "regex_filter", "interceptors.i.regex": "a"}
    running = shipping(http_source(port, **keep), channels=TINY)
    assert post(port, "[" + "{}," * 1000 + '{"body":"a"}]')[0] == 200
    assert running.delivered() == ["a"]


def test_http_over_tls_by_the_old_name(shipping, port, keys):
    properties, client = keys
    running = shipping(http_source(port, enableSSL=properties.pop("ssl"), **properties))
    with pytest.raises(OSError):
        post(port, '[{"body":"plain"}]')
    assert post(port, '[{"body":"secret"}]', tls=client)[0] == 200
    assert running.delivered() == ["secret"]


def test_syslog_over_tls(shipping, port, keys, tmp_path):
    properties, client = keys
    running = shipping(syslog_source("tcp", port, **properties))
    for _ in range(100):
        send_stream(port, b"<13>1 - web plain\n")
    running.wait_for_log("TLS with")
    bodies = [f"line {number}" for number in range(20_000)]
    send_stream(port, "".join(f"<13>1 - web {body}\n" for body in bodies).encode(), client)
    running.wait_until(lambda: rolled_lines(tmp_path / "out") == bodies)
    assert running.log.count("TLS with") < 10


@pytest.mark.parametrize(
    ("name", "value"),
    [("SslContextFactory.needClientAuth", True), ("needClientAuth", True), ("handler", "a.Blob")],
)
def test_what_http_cannot_honour_is_a_fault(tmp_path, keys, name, value):
    source = http_source(0, **keys[0], **{name: value})
    result = check(tmp_path, flow(sources={"r1": source}, sinks={"k1": {"type": "null"}}), status=2)
    assert name in result.err
