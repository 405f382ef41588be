"""The Kafka sink: what events become, what happens to rejected ones, and outages."""

import signal
import socket

import pytest

from support import avro, free_port, run, unique_name
from support.agent import check, flow, roll_sink, rolled_lines
from support.bad_disk import BadDiskBroker
from support.events import kafka_sink, parse_dump, put, records, values
from support.wire import Client

pytestmark = pytest.mark.usefixtures("engine")

LETTERS = ".flume/dead-letters/a1-k1.jsonl"
BRIEF_WAIT_FOR_METADATA = {"kafka.producer.max.block.ms": 300}
# A broker that is merely slow can then be sent a batch twice: not for tests that count records.
IMPATIENT = BRIEF_WAIT_FOR_METADATA | {
    "kafka.producer.request.timeout.ms": 400,
    "kafka.producer.delivery.timeout.ms": 500,
}
SMALL_RECORDS = {"kafka.producer.max.request.size": 2000}


def numbers(count, start=0):
    return [str(number) for number in range(start, start + count)]


def counting(count):
    return {"r1": {"type": "seq", "totalEvents": count, "batchSize": 100}}


def appended(broker, topic):
    """Counts the bodies with "event-" in the broker's files, acknowledged or not."""
    return sum(path.read_bytes().count(b"event-") for path in broker.data.glob(f"{topic}-0/*.log"))


@pytest.fixture
def sink(agent):
    """Starts an agent with a Kafka sink, whose `put` gives it events."""

    def start(cluster, topic, properties=None, **options):
        port = free_port()
        sinks = {"k1": kafka_sink(cluster.bootstrap, topic, properties)}
        running = agent(flow(sources={"r1": avro.source(port)}, sinks=sinks), **options)
        running.put = lambda events: put(port, events)
        return running

    return start


@pytest.fixture
def slow_broker(tmp_path):
    with BadDiskBroker(tmp_path / "broker") as broker:
        yield broker


def test_many_takes_arrive_once_and_in_order(agent, broker, topic):
    sinks = {"k1": kafka_sink(broker.bootstrap, broker.create_topic(topic))}
    running = agent(flow(sources=counting(30000), sinks=sinks))
    with Client(broker.bootstrap) as client:
        running.wait_until(lambda: client.fetch(topic, limit=1)["high_watermark"] >= 30000)
    assert "30000 delivered" in running.stop().err
    assert values(broker, topic) == numbers(30000)


def test_old_names_work_and_a_long_linger_holds_nothing_back(agent, kt_broker, topic):
    old = {
        "type": "org.apache.flume.sink.kafka.KafkaSink",
        "brokerList": kt_broker.bootstrap,
        "topic": kt_broker.create_topic(topic),
        "batchSize": 7,
        "requiredAcks": -1,
        "kafka.producer.linger.ms": 900000,
    }
    running = agent(flow(sources=counting(50), sinks={"k1": old}))
    running.wait_until(lambda: values(kt_broker, topic) == numbers(50))
    running.stop()


def test_headers_choose_key_partition_timestamp_and_headers(sink, kt_broker, topic):
    rules = {
        "partitionIdHeader": "p",
        "defaultPartitionId": 1,
        "timestampHeader": "at",
        "header.from": "to",
    }
    running = sink(kt_broker, kt_broker.create_topic(topic, 3), rules)
    full = {"key": "k", "p": "2", "at": "1700000000123", "from": "x", "other": "y"}
    running.put([(b"\xff\0", full), ("", {"key": "", "at": "soon"}), "plain"])
    running.stop()
    empty, plain, chosen = sorted(records(kt_broker, topic), key=lambda each: each["partition"])
    assert (chosen["partition"], chosen["key"], chosen["value"]) == (2, b"k", b"\xff\0")
    assert (chosen["timestamp"], chosen["headers"]) == (1700000000123, {"to": b"x"})
    assert (empty["partition"], empty["key"], empty["value"]) == (1, b"", b"")
    assert (plain["partition"], plain["key"], plain["headers"]) == (1, None, {})


def test_the_topic_comes_from_a_header_or_from_escapes(sink, kt_broker, topic):
    pattern = f"{topic}-%{{app}}%{{absent}}-%Y%m%d.%H-%n.%e.%k-%t-%[localhost]"
    expanded = f"{topic}-web-20240305.07-3.5.7-1709622000123-{socket.gethostname()}"
    named = unique_name("named")
    running = sink(kt_broker, pattern, env={"TZ": "UTC"})
    running.put([("a", {"app": "web", "timestamp": "1709622000123"}), ("b", {"topic": named})])
    running.stop()
    assert (values(kt_broker, expanded), values(kt_broker, named)) == (["a"], ["b"])


def test_flume_format_without_topic_override(sink, kt_broker, topic):
    running = sink(kt_broker, topic, {"useFlumeEventFormat": True, "allowTopicOverride": False})
    running.put([("body", {"topic": "elsewhere"})])
    running.stop()
    (record,) = records(kt_broker, topic)
    assert record["value"] == avro.event("body", [("topic", "elsewhere")])


def test_events_that_cannot_be_sent_are_dead_letters(sink, kt_broker, topic, tmp_path):
    kt_broker.create_topic(f"{topic}24", 2)
    running = sink(kt_broker, f"{topic}%y", SMALL_RECORDS | {"partitionIdHeader": "p"})
    dated = {"timestamp": "1709622000123"}
    bad = {
        b"max.request.size": (b"\xff" * 3000, dated | {"key": "big"}),
        b"no timestamp header": (b"undated", {}),
        b"not epoch milliseconds": (b"misdated", {"timestamp": "noon"}),
        b"illegal character": (b"misnamed", {"topic": "../up"}),
        b"NUL": (b"cut", {"topic": f"{topic}24\0x"}),
        b"not a partition number": (b"misplaced", dated | {"p": "-1"}),
        b"no partition 9": (b"beyond", dated | {"p": "9"}),
    }
    good = [(number, dated | {"p": "0"}) for number in numbers(len(bad))]
    running.put([event for pair in zip(bad.values(), good, strict=True) for event in pair])
    assert "rejected events so far: 7" in running.stop().err
    assert values(kt_broker, f"{topic}24") == numbers(len(bad))
    letters = parse_dump((tmp_path / LETTERS).read_text())
    reasons = {letter["value"]: letter["headers"]["kt.rejected"] for letter in letters}
    assert len(letters) == len(bad)
    for reason, (body, _) in bad.items():
        assert reason in reasons[body]

    where = ["--bootstrap-server", kt_broker.bootstrap, "--topic", kt_broker.create_topic(topic)]
    run("kt-produce", *where, "--json", tmp_path / LETTERS)
    replayed = {(record["key"], record["value"]) for record in records(kt_broker, topic)}
    assert replayed == {(letter["key"], letter["value"]) for letter in letters}
    assert (b"big", b"\xff" * 3000) in replayed


def test_a_rejected_batch_costs_only_its_bad_events(sink, broker, topic, tmp_path):
    broker.create_topic(topic, config={"cleanup.policy": "compact", "max.message.bytes": 20000})
    events = [(number, {"key": number}) for number in numbers(300)]
    bad = {0: "keyless", 57: "also keyless", 58: ("x" * 30000, {"key": "big"}), 299: "last"}
    running = sink(broker, topic)
    running.put([bad.get(index, event) for index, event in enumerate(events)])
    assert "rejected events so far: 4" in running.stop().err
    assert sorted(map(int, values(broker, topic))) == [n for n in range(300) if n not in bad]
    letters = parse_dump((tmp_path / LETTERS).read_text())
    assert [letter["value"] for letter in letters] == [
        b"keyless",
        b"also keyless",
        b"x" * 30000,
        b"last",
    ]


def test_the_dead_letter_file_keeps_to_its_cap(sink, kt_broker, topic, tmp_path):
    path = tmp_path / "letters"
    path.write_text('{"torn')
    capped = {"kt.deadLetter.file": path, "kt.deadLetter.maxBytes": 8000}
    running = sink(kt_broker, topic, SMALL_RECORDS | capped)
    running.put(["x" * 3000] * 5 + ["good"])
    assert "rejected events discarded so far: 3" in running.stop(status=1).err
    assert values(kt_broker, topic) == ["good"]
    torn, rest = path.read_text().split("\n", 1)
    assert (torn, len(parse_dump(rest))) == ('{"torn', 2)
    assert path.stat().st_size <= 8000


def test_a_full_dead_letter_file_can_stop_the_sink_instead(sink, kt_broker, topic, tmp_path):
    stopping = {"kt.deadLetter.maxBytes": 1000, "kt.deadLetter.whenFull": "stop"}
    running = sink(kt_broker, topic, SMALL_RECORDS | stopping)
    running.put(["x" * 3000, "y" * 3000, "first"])
    running.wait_for_log("has reached kt.deadLetter.maxBytes")
    running.put(["second"])
    assert values(kt_broker, topic) == ["first"]
    assert len(parse_dump((tmp_path / LETTERS).rename(tmp_path / "moved").read_text())) == 2
    running.stop()
    assert values(kt_broker, topic) == ["first", "second"]


def test_a_letter_that_cannot_be_stored_stays_in_the_channel(sink, kt_broker, topic, tmp_path):
    (tmp_path / LETTERS).mkdir(parents=True)
    running = sink(kt_broker, topic, SMALL_RECORDS)
    running.put(["x" * 3000])
    running.wait_for_log("cannot open the dead-letter file")
    (tmp_path / LETTERS).rmdir()
    running.stop()
    assert len(parse_dump((tmp_path / LETTERS).read_text())) == 1


def test_kafka_down_at_the_start_is_retried(sink, own_broker, topic, tmp_path):
    broker = own_broker()
    broker.stop()
    running = sink(broker, topic, BRIEF_WAIT_FOR_METADATA)
    running.put(numbers(250))
    assert broker.bootstrap in running.wait_for_log("the events stay in the channel").err
    broker.start()
    running.stop()
    assert values(broker, topic) == numbers(250)
    assert not (tmp_path / LETTERS).exists()


@pytest.mark.parametrize("outage", ["killed", "hung"])
def test_an_outage_beyond_the_delivery_timeout_is_retried(
    sink, own_broker, topic, tmp_path, outage
):
    broker = own_broker()
    running = sink(broker, broker.create_topic(topic), IMPATIENT)
    running.put(["0"])
    running.wait_until(lambda: values(broker, topic))
    if outage == "killed":
        broker.kill()
    else:
        broker.send(signal.SIGSTOP)
    running.put(numbers(500, start=1))
    running.wait_for_log("the events stay in the channel")
    if outage == "killed":
        broker.start()
    else:
        broker.send(signal.SIGCONT)
    running.stop()
    assert set(values(broker, topic)) == set(numbers(501))
    assert not (tmp_path / LETTERS).exists()


def test_a_missing_topic_is_waited_for(sink, own_broker, topic, tmp_path):
    broker = own_broker({"auto.create.topics.enable": "false"})
    running = sink(broker, "unused", BRIEF_WAIT_FOR_METADATA)
    running.put([("early", {"topic": topic})])
    assert topic in running.wait_for_log("the events stay in the channel").err
    broker.create_topic(topic)
    running.stop()
    assert values(broker, topic) == ["early"]
    assert not (tmp_path / LETTERS).exists()


def test_takes_overlap_up_to_the_limit_and_none_commits_unanswered(sink, slow_broker, topic):
    limits = {"flumeBatchSize": 10, "kt.maxEventsInFlight": 30, "kafka.producer.acks": "all"}
    running = sink(slow_broker, slow_broker.create_topic(topic), limits, drain_ms=100)
    with slow_broker.syncs_held():
        running.put([f"event-{number}" for number in range(100)])
        running.wait_until(lambda: appended(slow_broker, topic) >= 30)
        running.wait_for_log("still trying")
        assert "100 events accepted, 0 delivered" in running.stop(status=1).err
        assert appended(slow_broker, topic) == 30


def test_a_stop_does_not_wait_out_max_block_ms(agent, topic):
    patient = {"kafka.producer.max.block.ms": 10**9}
    sinks = {"k1": kafka_sink(f"127.0.0.1:{free_port()}", topic, patient)}
    running = agent(flow(sources=counting(5), sinks=sinks), drain_ms=100)
    running.wait_for_log("still trying")
    assert "5 events accepted, 0 delivered" in running.stop(status=1).err


def test_a_group_fails_over_from_a_cluster_that_is_down(agent, kt_broker, topic, tmp_path):
    sinks = {
        "k1": kafka_sink(f"127.0.0.1:{free_port()}", topic, IMPATIENT),
        "k2": kafka_sink(kt_broker.bootstrap, kt_broker.create_topic(topic)),
        "k3": roll_sink(tmp_path / "out"),
    }
    group = {"sinks": "k1 k2 k3", "processor.type": "failover"}
    group |= {f"processor.priority.k{number}": -number for number in (1, 2, 3)}
    running = agent(flow(sources=counting(450), sinks=sinks, groups={"g1": group}))
    running.wait_until(lambda: len(values(kt_broker, topic)) >= 450)
    running.stop()
    assert (values(kt_broker, topic), rolled_lines(tmp_path / "out")) == (numbers(450), [])


@pytest.mark.parametrize(
    ("properties", "status", "finding"),
    [
        ({"kafka.flumeBatchSize": 5000}, 0, "cut to the channel's transactionCapacity, 1000"),
        ({"kafka.flumeBatchSize": 5, "flumeBatchSize": 9}, 0, "ignored, as flumeBatchSize"),
        ({"flumeBatchSize": 5000}, 2, "transactionCapacity"),
        ({"kafka.producer.lingr.ms": 1}, 0, "did you mean linger.ms?"),
        (
            {"kafka.producer.lingr.ms": 1, "kafka.producer.interceptor.classes": "counter"},
            0,
            "did you mean linger.ms?",
        ),
        ({"kafka.producer.compression.type": "rar"}, 2, "kafka.producer.compression.type"),
        ({"kafka.producer.acks": 0}, 0, "lost unnoticed"),
        ({"kafka.topic": "a b"}, 2, "kafka.topic"),
        ({"kafka.topic": "%[nobody]"}, 2, "%[localhost]"),
        ({"kafka.topic": "%{a}", "allowTopicOverride": False}, 2, "need allowTopicOverride"),
    ],
)
def test_check(tmp_path, properties, status, finding):
    sinks = {"k1": kafka_sink(f"127.0.0.1:{free_port()}", "logs", properties)}
    assert finding in check(tmp_path, flow(sources=counting(1), sinks=sinks), status=status).err


def test_the_prefixed_batch_size_is_honoured(sink, slow_broker, topic):
    one_take = {"kafka.flumeBatchSize": 7, "kt.maxEventsInFlight": 1, "kafka.producer.acks": "all"}
    running = sink(slow_broker, slow_broker.create_topic(topic), one_take, drain_ms=100)
    with slow_broker.syncs_held():
        running.put(["event-"] * 100)
        running.wait_until(lambda: appended(slow_broker, topic) >= 7)
        running.stop(status=1)
        assert appended(slow_broker, topic) == 7
