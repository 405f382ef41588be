"""Reloading kt-agent's configuration: what runs on, what is refused, and that no event is lost."""

import os
import random
import signal
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import avro, free_port
from support.agent import conf_file, flow, netcat, roll_sink, rolled_lines
from support.certificates import create_certificates
from support.commands import TIMEOUT_S
from support.consuming import filled
from support.kafka_parts import BRISK, committed, kafka_channel, kafka_source

RELOADED = "agent a1 has reloaded"
REFUSED = "agent a1 keeps its old configuration"


def numbered(count, first=0):
    return [f"event {number}" for number in range(first, first + count)]


def memory(capacity=10000):
    return {"type": "memory", "capacity": capacity, "transactionCapacity": 100}


def on_disk(folder, capacity=10000):
    folders = {"dataDirs": folder / "data", "checkpointDir": folder / "checkpoint"}
    return memory(capacity) | {"type": "file"} | folders


def listener(port, **more):
    return {"type": "netcat", "bind": "127.0.0.1", "port": port} | more


def taildir(path, **more):
    files = {"filegroups": "f", "filegroups.f": path, "positionFile": path.parent / "positions"}
    return {"type": "TAILDIR"} | files | more


def one(source, sink, **channels):
    return flow(sources={"r1": source}, sinks={"k1": sink}, channels=channels or {"c1": memory()})


def outcomes(running):
    lines = running.log.splitlines()
    return [line for line in lines if RELOADED in line or REFUSED in line]


def await_outcome(running, cause):
    before = len(outcomes(running))
    cause()
    running.wait_until(lambda: len(outcomes(running)) > before)
    return outcomes(running)[before]


def reload(running, conf):
    """Returns the line that says how it went."""
    running.conf.write_text(conf)
    return await_outcome(running, lambda: os.kill(running.pid, signal.SIGHUP))


def expect_exactly(running, folder, lines):
    running.wait_until(lambda: len(rolled_lines(folder)) >= len(lines))
    running.stop()
    assert rolled_lines(folder) == lines


@pytest.fixture
def dead_sink():
    """A sink whose peer refuses every connection."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield {"type": "avro", "hostname": "127.0.0.1", "port": unheard.getsockname()[1]}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_parts_that_did_not_change_run_on(agent, tmp_path, out):
    port, second = free_port(), tmp_path / "second"
    sources = {"r1": listener(port), "r2": {"type": "seq", "totalEvents": 1}}
    running = agent(flow(sources=sources, sinks={"k1": roll_sink(out)}))
    running.wait_until(lambda: rolled_lines(out) == ["0"])
    with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as peer:
        edited = flow(sources=sources, sinks={"k1": roll_sink(second)})
        assert RELOADED in reload(running, edited)
        assert RELOADED in reload(running, "\n".join(reversed(edited.splitlines())))
        peer.sendall(b"same connection\n")
        assert peer.recv(3) == b"OK\n"
    expect_exactly(running, second, ["same connection"])
    assert len(list(second.iterdir())) == 1
    assert "2 events accepted, 2 delivered" in running.log


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("memory", "c1", "memory"),
        ("memory", "c1", "smaller"),
        ("memory", "c2", "memory"),
        ("memory", "c1", "file"),
        ("file", "c1", "smaller file"),
    ],
)
def test_a_channel_keeps_its_events(agent, tmp_path, out, dead_sink, before, name, after):
    kinds = {
        "memory": memory(),
        "smaller": memory(100),
        "file": on_disk(tmp_path),
        "smaller file": on_disk(tmp_path, 100),
    }
    port = free_port()
    running = agent(one(listener(port), dead_sink, c1=kinds[before]))
    assert netcat(port, numbered(500)) == ["OK"] * 500
    for sink in dead_sink, roll_sink(out):
        assert RELOADED in reload(running, one(listener(port), sink, **{name: kinds[after]}))
    assert netcat(port, numbered(5, 500)) == ["OK"] * 5
    expect_exactly(running, out, numbered(505))


def test_a_stop_counts_the_events_that_still_wait_for_a_smaller_channel(agent, dead_sink):
    port = free_port()
    running = agent(one(listener(port), dead_sink), drain_ms=0)
    netcat(port, numbered(150))
    assert RELOADED in reload(running, one(listener(port), dead_sink, c1=memory(100)))
    log = running.stop(status=1).err
    counts = [line.split()[-11] for line in log.splitlines() if "undelivered events: lost" in line]
    assert sum(map(int, counts)) == 150


@pytest.mark.parametrize("killed", [False, True])
def test_a_changed_file_source_neither_skips_nor_repeats(agent, tmp_path, out, dead_sink, killed):
    log = tmp_path / "app.log"
    log.write_text("".join(f"{line}\n" for line in numbered(1000)))
    running = agent(one(taildir(log), dead_sink, c1=memory(200)))
    running.wait_for_log("the events stay in the channel")
    changed = taildir(log, batchSize=50)
    assert RELOADED in reload(running, one(changed, dead_sink, c2=memory(5000)))
    assert "source r1: is paused" in running.log
    mended = one(changed, roll_sink(out), c2=memory(5000))
    if killed:
        running.kill()
        running.conf.write_text(mended)
        running.start()
    else:
        assert RELOADED in reload(running, mended)
    with log.open("a") as more:
        more.write("event 1000\n")
    expect_exactly(running, out, numbered(1001))


def test_a_changed_kafka_source_neither_skips_nor_repeats(
    agent, kt_broker, topic, group, out, dead_sink
):
    lines = filled(kt_broker, topic, 1000)

    def source(batch_size):
        return kafka_source(kt_broker, topic, group, BRISK | {"batchSize": batch_size})

    running = agent(one(source(100), dead_sink, c1=memory(200)))
    running.wait_for_log("the events stay in the channel")
    assert RELOADED in reload(running, one(source(50), roll_sink(out), c1=memory(200)))
    running.wait_until(lambda: committed(kt_broker, topic, group) == len(lines))
    expect_exactly(running, out, lines)


def test_a_memory_channel_can_become_a_kafka_channel(
    agent, kt_broker, topic, group, out, dead_sink
):
    port = free_port()
    running = agent(one(listener(port), dead_sink))
    netcat(port, numbered(300))
    channel = kafka_channel(kt_broker, topic, group, BRISK)
    assert RELOADED in reload(running, one(listener(port), roll_sink(out), c1=channel))
    running.wait_until(lambda: len(rolled_lines(out)) >= 300)
    running.stop()
    assert sorted(rolled_lines(out)) == sorted(numbered(300))


def test_a_kafka_channel_can_be_mended_while_a_put_waits(
    agent, own_broker, topic, group, tmp_path, out
):
    broker = own_broker({"auto.create.topics.enable": "false"})
    log = tmp_path / "app.log"
    log.write_text("".join(f"{line}\n" for line in numbered(300)))
    right = kafka_channel(broker, broker.create_topic(topic), group, BRISK)
    wrong = right | {"kafka.topic": "misspelt"}
    running = agent(flow(sources={"r1": taildir(log)}, sinks={}, channels={"c1": wrong}))
    running.wait_for_log("channel c1: still trying")
    assert RELOADED in reload(running, one(taildir(log), roll_sink(out), c1=right))
    running.wait_until(lambda: len(rolled_lines(out)) >= 300)
    running.stop()
    assert sorted(rolled_lines(out)) == sorted(numbered(300))


def test_sighup_has_a_renewed_certificate_read_at_both_ends(agent, tmp_path, out):
    keys = tmp_path / "keys"
    keys.mkdir()
    create_certificates(keys)
    port, entrance = free_port(), free_port()
    source = avro.source(port, ssl=True, keystore=keys / "server.pem")
    last = agent(one(source, roll_sink(out)))
    first = agent(one(listener(entrance), avro.sink(port, ssl=True, truststore=keys / "ca.crt")))
    netcat(entrance, ["before"])
    last.wait_until(lambda: rolled_lines(out) == ["before"])

    create_certificates(keys)  # by a new authority, which the running sink does not trust
    assert RELOADED in await_outcome(last, lambda: os.kill(last.pid, signal.SIGHUP))
    netcat(entrance, ["after"])
    first.wait_for_log("certificate")
    assert RELOADED in await_outcome(first, lambda: os.kill(first.pid, signal.SIGHUP))
    expect_exactly(last, out, ["before", "after"])


def test_a_full_file_channel_can_be_enlarged(agent, tmp_path, out, dead_sink):
    log = tmp_path / "app.log"
    log.write_text("".join(f"{line}\n" for line in numbered(1000)))
    running = agent(one(taildir(log), dead_sink, c1=on_disk(tmp_path, 100)))
    running.wait_for_log("the events stay in the channel")
    assert RELOADED in reload(running, one(taildir(log), roll_sink(out), c1=on_disk(tmp_path)))
    running.wait_until(lambda: set(rolled_lines(out)) == set(numbered(1000)))
    running.stop()


def test_a_memory_channel_with_events_is_not_removed(agent, out, dead_sink):
    port = free_port()
    running = agent(one(listener(port), dead_sink), drain_ms=0)
    netcat(port, numbered(3))
    other = flow(
        sources={"r1": listener(port)}, sinks={"k2": {"type": "null"}}, channels={"c2": memory()}
    )
    assert "c1 would be removed with 3 undelivered events" in reload(running, other)
    assert netcat(port, numbered(1, 3)) == ["OK"]
    assert RELOADED in reload(running, one(listener(port), roll_sink(out)))
    assert RELOADED in reload(running, other)
    expect_exactly(running, out, numbered(4))


def test_an_edit_that_cannot_run_leaves_the_old_flow(agent, tmp_path, out, dead_sink):
    port = free_port()
    running = agent(one(listener(port), dead_sink))
    netcat(port, numbered(3))
    with socket.create_server(("127.0.0.1", 0)) as busy:
        taken = listener(busy.getsockname()[1])
        edits = {
            "already in use": one(taken, {"type": "null"}, c1=on_disk(tmp_path)),
            "has faults": one(listener(port), {"type": "nul"}),
        }
        for reason, edit in [*edits.items(), ("has faults", "")]:
            outcome = reload(running, edit)
            assert REFUSED in outcome
            assert reason in outcome
    running.conf.unlink()
    assert "No such file" in await_outcome(running, lambda: os.kill(running.pid, signal.SIGHUP))
    assert netcat(port, numbered(1, 3)) == ["OK"]
    assert RELOADED in reload(running, one(listener(port), roll_sink(out), c1=on_disk(tmp_path)))
    expect_exactly(running, out, numbered(4))


def test_polling_sees_a_link_turn_to_an_older_file(agent, tmp_path, out):
    port, link, turned = free_port(), tmp_path / "link", tmp_path / "turned"
    link.symlink_to(conf_file(tmp_path, one(listener(port), {"type": "null"})))
    older = conf_file(tmp_path, one(listener(port), roll_sink(out)))
    os.utime(older, (0, 0))
    turned.symlink_to(older)
    unpolled = agent(
        one({"type": "seq", "totalEvents": 1}, {"type": "null"}), "-i", 1, "--no-reload-conf"
    )
    unpolled.conf.write_text("")
    running = agent(link, "-i", 1)
    assert RELOADED in await_outcome(running, lambda: turned.replace(link))
    netcat(port, ["polled"])
    expect_exactly(running, out, ["polled"])
    assert len(outcomes(running)) == 1
    assert not outcomes(unpolled)


def test_a_pipe_is_not_read_again(agent, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    running = agent(pipe, wait=False)
    pipe.write_text(one(listener(free_port()), {"type": "null"}))
    running.wait_for_log("is running")
    assert "read only once" in await_outcome(running, lambda: os.kill(running.pid, signal.SIGHUP))
    running.stop()


@contextmanager
def growing(log, spool):
    """Keeps feeding a file and a spool folder. Gives the list of the lines written."""
    lines, done = [], threading.Event()

    def feed():
        with log.open("a") as tailed:
            while not done.wait(0.005):
                batch = numbered(200, len(lines))
                tailed.write("".join(f"{line}\n" for line in batch[:100]))
                tailed.flush()
                draft = spool.parent / "draft"
                draft.write_text("".join(f"{line}\n" for line in batch[100:]))
                draft.rename(spool / f"{len(lines):012}")
                lines.extend(batch)

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield lines
    finally:
        done.set()
        feeder.join()


def test_every_event_arrives_once_through_many_reloads_under_load(agent, tmp_path, out):
    log, spool, chance = tmp_path / "app.log", tmp_path / "spool", random.Random(8)
    spool.mkdir()

    def variant(**more):
        def batch():
            return {"batchSize": chance.choice([50, 100])}

        spooled = {"type": "spooldir", "spoolDir": spool, "deletePolicy": "immediate"}
        channel = chance.choice([memory(), memory(), memory(200), on_disk(tmp_path)])
        return flow(
            sources={"r1": taildir(log, **batch()), "r2": spooled | batch()} | more,
            channels={chance.choice(["c1", "c1", "c2"]): channel},
            sinks={"k1": roll_sink(out, **{"sink.batchSize": batch()["batchSize"]})},
        )

    def resources():
        return [len(list(Path(f"/proc/{running.pid}/{kind}").iterdir())) for kind in ("fd", "task")]

    quiet = one(listener(free_port()), roll_sink(out))
    running = agent(quiet)
    at_first = resources()
    with socket.create_server(("127.0.0.1", 0)) as busy, growing(log, spool) as lines:
        for turn in range(int(os.environ.get("KT_RELOADS", "30"))):
            if turn % 5 == 4:
                assert REFUSED in reload(running, variant(r3=listener(busy.getsockname()[1])))
            else:
                assert RELOADED in reload(running, variant())
    running.wait_until(lambda: len(rolled_lines(out)) >= len(lines))
    assert RELOADED in reload(running, quiet)
    running.wait_until(lambda: resources() == at_first)
    running.stop()
    assert sorted(rolled_lines(out)) == sorted(lines)
