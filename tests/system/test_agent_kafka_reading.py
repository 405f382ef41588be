"""The Kafka source and channel: what is committed, across kills, stops, rebalances and outages."""

import signal
import socket

import pytest

from support import avro, free_port, unique_name, wait_until
from support.agent import check, flow, roll_sink, rolled_lines
from support.consuming import filled, numbered, produce
from support.events import parse_dump, put, values
from support.groups import Group
from support.kafka_parts import BRISK, committed, kafka_channel, kafka_source, write_records

JOINED = "reading as a member of group"
SMALL = {"c1": {"type": "memory", "capacity": 100, "transactionCapacity": 100}}


@pytest.fixture(params=["source", "channel"])
def reading(request, topic, group):
    """Returns a configuration that passes the topic's values to a sink, by either component."""

    def conf(cluster, sink, properties=None):
        properties = BRISK | (properties or {})
        if request.param == "source":
            source = kafka_source(cluster, topic, group, properties | {"batchSize": 100})
            return flow(sources={"r1": source}, channels=SMALL, sinks={"k1": sink})
        channel = kafka_channel(cluster, topic, group, properties | {"parseAsFlumeEvent": False})
        return flow(sources={}, channels={"c1": channel}, sinks={"k1": sink})

    return conf


def collector(port, folder):
    return flow(sources={"r1": avro.source(port)}, sinks={"k1": roll_sink(folder)})


def clients(cluster, group, topic):
    with Group(cluster.bootstrap, group, topic) as asked:
        return [member["client_id"] for member in asked.describe()["members"]]


def test_a_kill_loses_nothing_that_a_sink_had_not_committed(
    agent, reading, kt_broker, topic, group, tmp_path
):
    lines = filled(kt_broker, topic, 1500, partitions=2)
    stuck = agent(reading(kt_broker, avro.sink(free_port())))
    stuck.wait_for_log(JOINED)
    stuck.wait_for_log("the events stay in the channel")
    stuck.kill()
    assert committed(kt_broker, topic, group) == 0
    running = agent(reading(kt_broker, roll_sink(tmp_path / "out")))
    running.wait_until(lambda: committed(kt_broker, topic, group) == len(lines))
    running.stop()
    assert sorted(rolled_lines(tmp_path / "out")) == lines


def test_it_stays_in_its_group_while_its_sink_is_down(
    agent, reading, kt_broker, topic, group, tmp_path
):
    lines = filled(kt_broker, topic, 4000, partitions=2)
    port = free_port()
    impatient = {"kafka.consumer.max.poll.interval.ms": 2000}
    running = agent(reading(kt_broker, avro.sink(port), impatient))
    running.wait_for_log(JOINED)
    with Group(kt_broker.bootstrap, group, topic) as watched:
        before = watched.await_state("Stable", 1)["members"]
        with pytest.raises(TimeoutError):  # for longer than it may go without a poll
            wait_until(lambda: watched.describe()["members"] != before, timeout=3)
    last = agent(collector(port, tmp_path / "out"))
    running.wait_until(lambda: committed(kt_broker, topic, group) == len(lines))
    assert "rejoining" not in running.stop().err
    last.stop()
    assert sorted(rolled_lines(tmp_path / "out")) == lines


def test_a_stop_leaves_the_rest_of_the_topic_and_repeats_nothing(
    agent, reading, kt_broker, topic, group
):
    lines = filled(kt_broker, topic, 20000)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sink = avro.sink(listener.getsockname()[1], **{"batch-size": 100})
        running = agent(reading(kt_broker, sink))
        received = 0
        with avro.Peer.accept(listener) as peer:
            while peer.socket.recv(1, socket.MSG_PEEK):
                serial, request = peer.receive()
                if not received:
                    running.process.popen.terminate()
                    running.wait_for_log("stopping")
                received += request.count(b"x" * 91)
                peer.send(serial, avro.OK)
    running.process.finish()
    assert 0 < committed(kt_broker, topic, group) == received < len(lines) / 2


def test_members_come_and_go_without_loss(agent, reading, broker, topic, group, tmp_path):
    broker.create_topic(topic, 4)
    session = {"kafka.consumer.session.timeout.ms": 6000}
    folders = [tmp_path / "one", tmp_path / "two"]
    sent = []

    def send():
        for partition in range(4):
            sent.extend(numbered(500, len(sent)))
            produce(broker, topic, sent[-500:], partition=partition)

    first = agent(reading(broker, roll_sink(folders[0]), session))
    first.wait_for_log(JOINED)
    second = agent(reading(broker, roll_sink(folders[1]), session))
    send()
    second.wait_for_log(JOINED)
    send()
    second.wait_until(lambda: rolled_lines(folders[1]))
    first.stop()
    send()
    second.wait_until(lambda: committed(broker, topic, group) == len(sent))
    assert set(rolled_lines(folders[0]) + rolled_lines(folders[1])) == set(sent)


def test_a_reload_of_the_reader_or_its_sink_loses_nothing(
    agent, reading, kt_broker, topic, group, tmp_path
):
    lines = filled(kt_broker, topic, 5000)
    running = agent(reading(kt_broker, avro.sink(free_port())))
    running.wait_for_log("the events stay in the channel")
    sink = roll_sink(tmp_path / "out")
    for change in ({}, {"kafka.consumer.client.id": "renamed"}):
        running.conf.write_text(reading(kt_broker, sink, change))
        running.process.popen.send_signal(signal.SIGHUP)
        if change:
            running.wait_until(lambda: clients(kt_broker, group, topic) == ["renamed"])
        lines.extend(numbered(100, len(lines)))
        produce(kt_broker, topic, lines[-100:])
        running.wait_until(lambda: committed(kt_broker, topic, group) == len(lines))
    running.stop()
    assert sorted(set(rolled_lines(tmp_path / "out"))) == lines


def test_it_waits_for_its_broker_and_its_topic(agent, reading, own_broker, topic, group, tmp_path):
    broker = own_broker()
    broker.stop()
    running = agent(reading(broker, roll_sink(tmp_path / "out")))
    running.wait_for_log("trying again")
    broker.start()
    running.wait_for_log(f"topic '{topic}' does not exist")
    lines = filled(broker, topic, 10)
    running.wait_until(lambda: rolled_lines(tmp_path / "out") == lines)
    broker.restart(kill=True)
    produce(broker, topic, ["after"])
    running.wait_until(lambda: "after" in rolled_lines(tmp_path / "out"))
    running.stop()


def test_a_pattern_finds_later_topics_from_their_start(agent, kt_broker, topic, group, tmp_path):
    filled(kt_broker, f"{topic}-1", 3)
    filled(kt_broker, f"{topic}-1x", 3)
    rules = {"kafka.topics.regex": rf"{topic}-\d", "kafka.consumer.metadata.max.age.ms": 200}
    rules |= BRISK | {"kafka.consumer.auto.offset.reset": "latest"}
    sources = {"r1": kafka_source(kt_broker, "unread", group, rules)}
    running = agent(flow(sources=sources, sinks={"k1": roll_sink(tmp_path / "out")}))
    running.wait_for_log(JOINED)
    produce(kt_broker, kt_broker.create_topic(f"{topic}-2"), ["new"])
    running.wait_until(lambda: committed(kt_broker, f"{topic}-2", group) == 1)
    assert rolled_lines(tmp_path / "out") == ["new"]


def test_an_undecodable_value_is_passed_on_whole(agent, kt_broker, topic, group, tmp_path):
    good = avro.event("good", [("a", "b")])
    raw = [b"plain text", good, good + b"tail", None, good[:-1], good]
    write_records(kt_broker, kt_broker.create_topic(topic), [{"value": each} for each in raw])
    sink = roll_sink(tmp_path / "out", **{"sink.serializer": "header_and_text"})
    channels = {"c1": kafka_channel(kt_broker, topic, group)}
    running = agent(flow(sources={}, channels=channels, sinks={"k1": sink}))
    running.wait_until(lambda: committed(kt_broker, topic, group) == len(raw))
    assert "undecodable records so far: 4" in running.stop().err
    for value, line in zip(raw, rolled_lines(tmp_path / "out"), strict=True):
        if value == good:
            assert line == "{a=b} good"
        else:
            assert line.startswith("{kt.undecodable=the value is not a Flume event")
            assert line.endswith("} " + (value or b"").decode())


@pytest.mark.usefixtures("engine")
def test_a_channel_without_sinks_only_writes(agent, kt_broker, topic, group, tmp_path):
    port = free_port()
    rules = {"parseAsFlumeEvent": False, "kafka.producer.max.request.size": 2000}
    rules |= {"partitionIdHeader": "p"}
    channels = {"c1": kafka_channel(kt_broker, kt_broker.create_topic(topic), group, rules)}
    running = agent(flow(sources={"r1": avro.source(port)}, channels=channels, sinks={}))
    put(port, ["one", "x" * 3000, ("astray", {"p": "7"}), "two"])
    assert values(kt_broker, topic) == ["one", "two"]
    assert "will fill" not in running.stop().err
    letters = parse_dump((tmp_path / ".flume/dead-letters/a1-c1.jsonl").read_text())
    assert [letter["value"] for letter in letters] == [b"x" * 3000, b"astray"]
    with Group(kt_broker.bootstrap, group, topic) as unused:
        assert not unused.listing()


@pytest.mark.usefixtures("engine")
def test_puts_of_several_sources_outlast_an_outage(agent, own_broker, topic, group, tmp_path):
    broker = own_broker()
    channels = {"c1": kafka_channel(broker, broker.create_topic(topic, 2), group, BRISK)}
    broker.stop()
    sources = {name: {"type": "seq", "totalEvents": 2000, "batchSize": 100} for name in "ab"}
    running = agent(
        flow(sources=sources, channels=channels, sinks={"k": roll_sink(tmp_path / "o")})
    )
    running.wait_for_log("trying again")
    broker.start()
    running.wait_until(lambda: len(rolled_lines(tmp_path / "o")) >= 4000)
    running.stop()
    assert sorted(map(int, rolled_lines(tmp_path / "o"))) == sorted(2 * list(range(2000)))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"kafka.topics": ""}, "kafka.topics or kafka.topics.regex must be set"),
        ({"kafka.topics": "a, b c"}, "has an illegal character"),
        ({"kafka.topics.regex": "("}, "kafka.topics.regex"),
        ({"kafka.bootstrap.servers": ""}, "kafka.bootstrap.servers must be set"),
        ({"kafka.consumer.auto.offset.reset": "soon"}, "kafka.consumer.auto.offset.reset"),
        ({"kafka.consumer.security.protocol": "TLS"}, "kafka.consumer.security.protocol"),
        ({"batchSize": 1001}, "exceeds the channel's transactionCapacity"),
    ],
)
def test_check_names_the_fault(kt_broker, tmp_path, change, fault):
    sources = {"r1": kafka_source(kt_broker, "t", unique_name("group"), change)}
    result = check(tmp_path, flow(sources=sources, sinks={"k1": {"type": "null"}}), status=2)
    assert fault in result.out + result.err
