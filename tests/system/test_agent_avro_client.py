"""kt-agent avro-client."""

import os

import pytest

from support import avro, free_port, run
from support.agent import flow, roll_sink, rolled_lines


@pytest.fixture
def collector(agent, tmp_path):
    def start(serializer="TEXT"):
        port = free_port()
        folder = tmp_path / f"out-{port}"
        sink = roll_sink(folder, **{"sink.serializer": serializer})
        running = agent(flow(sources={"r1": avro.source(port)}, sinks={"k1": sink}))
        running.port, running.lines = port, lambda: rolled_lines(folder)
        return running

    return start


def received(running):
    running.stop()
    return running.lines()


def client(*arguments, **options):
    return run("kt-agent", "avro-client", *arguments, **options)


def to(port):
    return "-H", "127.0.0.1", "-p", port


def hosts_file(folder, ports, *settings):
    names = [f"h{index}" for index in range(len(ports))]
    addresses = (
        f"hosts.{name} = 127.0.0.1:{port}" for name, port in zip(names, ports, strict=True)
    )
    path = folder / "hosts.properties"
    path.write_text("\n".join([f"hosts = {' '.join(names)}", *addresses, *settings]))
    return path


def test_sends_a_file_with_headers(collector, tmp_path):
    running = collector("HEADER_AND_TEXT")
    (tmp_path / "lines").write_bytes(b"one\r\n\nlast")
    (tmp_path / "headers").write_text("site = north\n")
    client(*to(running.port), "-F", tmp_path / "lines", "-R", tmp_path / "headers")
    assert received(running) == ["{site=north} one", "{site=north} ", "{site=north} last"]


def test_folder_is_sent_oldest_first_and_renamed_only_when_acknowledged(collector, tmp_path):
    running, spool = collector(), tmp_path / "spool"
    spool.mkdir()
    for age, name in enumerate(["a", "b", ".hidden", "c.COMPLETED"]):
        (spool / name).write_text(name)
        os.utime(spool / name, (0, 1000 - age))
    refused = client(*to(free_port()), "--dirname", spool, status=1)
    assert "Connection refused" in refused.err
    assert (spool / "b").exists()
    client(*to(running.port), "--dirname", spool)
    assert sorted(os.listdir(spool)) == [".hidden", "a.COMPLETED", "b.COMPLETED", "c.COMPLETED"]
    (spool / "c").write_text("again")
    assert "exists already" in client(*to(running.port), "--dirname", spool, status=1).err
    assert received(running) == ["b", "a"]


def test_fails_over_while_following_its_input(collector, spawn, tmp_path):
    first, second = collector(), collector()
    hosts = hosts_file(tmp_path, [first.port, second.port], "client.type = default_failover")
    sender = spawn("kt-agent", "avro-client", "-P", hosts)
    sender.write("before\n")
    first.wait_until(first.lines)
    assert received(first) == ["before"]
    assert "trying the next host" in sender.finish(input="after\n").err
    assert received(second) == ["after"]


@pytest.mark.parametrize("selector", ["round_robin", "random"])
def test_balances_around_a_dead_host(collector, tmp_path, selector):
    first, second = collector(), collector()
    settings = [
        "client.type = default_loadbalance",
        f"host-selector = {selector}",
        "backoff = true",
    ]
    hosts = hosts_file(
        tmp_path, [first.port, free_port(), second.port], *settings, "batch-size = 1"
    )
    lines = [f"{number:03}" for number in range(100)]
    client("-P", hosts, input="\n".join(lines))
    shares = received(first), received(second)
    assert sorted(shares[0] + shares[1]) == lines
    assert all(shares)
    assert (shares == (lines[::2], lines[1::2])) == (selector == "round_robin")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("ssl = true\ntruststore = absent.p12", "absent.p12"), ("hosts.h0 = 127.0.0.1", "HOST:PORT")],
)
def test_wrong_properties_are_refused(tmp_path, setting, cause):
    hosts = hosts_file(tmp_path, [free_port()], setting)
    assert cause in client("-P", hosts, input="line", status=2).err


def test_endless_line_is_refused(collector):
    running = collector()
    result = client(*to(running.port), input="fine\n" + "x" * (17 << 20), status=1)
    assert "has a line of more than" in result.err
    assert "lines acknowledged before that: 1" in result.err
