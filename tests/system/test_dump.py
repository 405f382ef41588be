"""kt-consume --json and kt-produce --json. What is stored is checked over the raw protocol."""

import base64
import json
import random
import time
from pathlib import Path

import pytest

from support import run, unique_name
from support.consuming import WHOLE_TOPIC, consume
from support.partition import Partition
from support.wire import Client, parse_batches

SAMPLE = Path(__file__).parent / "samples/dump-v1.jsonl"
KEEP_ALL = {"retention.ms": -1}


def record(timestamp, key, value, *headers):
    return {"timestamp": timestamp, "key": key, "value": value, "headers": list(headers)}


SAMPLE_RECORDS = [
    record(1700000000000, b"k", b"plain"),
    record(1, b"k", None),
    record(1700000000002, b"", b"", (b"a", b"1"), (b"a", None), (b"", b"")),
    record(1700000000003, None, '"\\\r\n\té😀'.encode()),
    record(1700000000004, b"\0", b"\xff\xfe", (b"\xff", b"\0\1\2")),
]


def replay(broker, topic, *flags, **options):
    cluster = ("--bootstrap-server", broker.bootstrap)
    return run("kt-produce", *cluster, "--topic", topic, "--json", *flags, **options)


def dump(broker, topic, *flags, **options):
    return consume(broker, topic, *WHOLE_TOPIC, "--json", *flags, **options)


def stored(broker, topic):
    found = []
    with Client(broker.bootstrap) as client:
        while batches := parse_batches(client.fetch(topic, len(found))["records"]):
            found += [each for batch in batches for each in batch["records"]]
    return [
        record(each["timestamp"], each["key"], each["value"], *each["headers"]) for each in found
    ]


def as_lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def member(fields, name):
    if f"{name}_base64" in fields:
        return base64.b64decode(fields[f"{name}_base64"], validate=True)
    return None if fields[name] is None else fields[name].encode()


def decoded(line):
    fields = json.loads(line)
    headers = ((member(each, "name"), member(each, "value")) for each in fields["headers"])
    return record(fields["timestamp"], member(fields, "key"), member(fields, "value"), *headers)


def awkward_records(count):
    rng = random.Random(5)
    pieces = [b"a", b'"', b"\\", b"\n", b"\r", b"\x7f", b"\xed\xa0\x80", b"\xc0\x80", b"\xe2\x82"]
    pieces += [char.encode() for char in "é\u2028\ufeff\uffff\U00010000\U0010ffff"]

    def text():
        return b"".join(rng.choices(pieces, k=rng.randrange(4)))

    def data():
        return rng.choice([None, text(), text(), rng.randbytes(rng.randrange(40))])

    def headers():
        return [(text(), data()) for _ in range(rng.randrange(4))]

    return [record(rng.randrange(1, 2**40), data(), data(), *headers()) for _ in range(count)]


def test_the_stored_version_1_dump_is_read_and_written(broker, topic):
    broker.create_topic(topic, config=KEEP_ALL)
    assert replay(broker, topic, SAMPLE).err == ""
    assert stored(broker, topic) == SAMPLE_RECORDS
    assert dump(broker, topic).out == SAMPLE.read_text().replace("orders", topic)


def test_a_dump_replays_byte_for_byte(broker, topic):
    records = awkward_records(500)
    assert Partition(broker, topic, KEEP_ALL).write(records) == (0, 0)
    result = dump(broker, topic)
    assert result.stdout.isascii()
    assert [decoded(line) for line in result.lines] == records
    copy = broker.create_topic(unique_name("copy"), config=KEEP_ALL)
    assert replay(broker, copy, input=result.stdout).err == ""
    assert stored(broker, copy) == records


def test_a_record_that_fits_is_replayed_however_long_its_line(kt_broker, topic):
    kt_broker.create_topic(topic)
    values = [bytes(900_000), "é".encode() * 450_000]
    replay(kt_broker, topic, input=as_lines(*({"value": value.decode()} for value in values)))
    assert [decoded(line)["value"] for line in dump(kt_broker, topic).lines] == values


def test_partitions_are_kept_only_if_asked(kt_broker, topic):
    kt_broker.create_topic(topic, 3)
    lines = as_lines(*({"partition": n, "key": "k", "value": str(n)} for n in range(3)))
    replay(kt_broker, topic, input=lines)
    placed = [json.loads(line)["partition"] for line in dump(kt_broker, topic).lines]
    assert placed == placed[:1] * 3

    copy = kt_broker.create_topic(unique_name("copy"), 2)
    result = replay(kt_broker, copy, "--keep-partitions", input=lines, status=1)
    assert "line 3 of standard input" in result.err
    assert "has no partition 2; its last is 1" in result.err
    found = map(json.loads, dump(kt_broker, copy).lines)
    assert {each["partition"]: each["value"] for each in found} == {0: "0", 1: "1"}


@pytest.mark.parametrize(("timestamp", "dumped"), [(0, 0), (-1, None)])
def test_a_timestamp_that_cannot_be_kept_stops_the_replay(kt_broker, topic, timestamp, dumped):
    source = Partition(kt_broker, topic, KEEP_ALL)
    source.write(["kept"], timestamp=7)
    source.write(["odd"], timestamp=timestamp)
    lines = dump(kt_broker, topic)
    assert [json.loads(line)["timestamp"] for line in lines.lines] == [7, dumped]

    copy = kt_broker.create_topic(unique_name("copy"), config=KEEP_ALL)
    result = replay(kt_broker, copy, input=lines.stdout, status=1)
    assert "line 2 of standard input: a timestamp" in result.err
    assert "--timestamps keep-or-now" in result.err
    assert stored(kt_broker, copy) == [record(7, None, b"kept")]

    started = time.time_ns() // 1_000_000
    for rule in ("keep-or-now", "now"):
        replay(kt_broker, copy, "--timestamps", rule, input=lines.stdout)
    times = [min(each["timestamp"], started) for each in stored(kt_broker, copy)]
    assert times == [7, 7, started, started, started]


def test_the_direct_engine_replays_a_timestamp_of_0(kt_broker, topic):
    lines = '{"timestamp":0,"value":"a"}\n{"value":"b"}\n{"timestamp":null,"value":"c"}\n'
    kt_broker.create_topic(topic, config=KEEP_ALL)
    result = replay(kt_broker, topic, "--engine", "direct", input=lines, status=1)
    assert "line 3 of standard input: a timestamp of null" in result.err
    assert "did not keep" not in result.err
    assert [min(each["timestamp"], 1) for each in stored(kt_broker, topic)] == [0, 1]

    stamped = kt_broker.create_topic(
        unique_name("stamped"), config={"message.timestamp.type": "LogAppendTime"}
    )
    flags = ("--producer-property", "kt.engine=direct", "--timestamps", "keep-or-now")
    assert "1 records did not keep" in replay(kt_broker, stamped, *flags, input=lines).err


def test_a_broker_that_replaces_timestamps_is_reported(broker, topic):
    broker.create_topic(topic, config={"message.timestamp.type": "LogAppendTime"})
    result = replay(broker, topic, SAMPLE)
    assert "LogAppendTime" in result.err
    assert "5 records did not keep their timestamps" in result.err
    assert json.loads(dump(broker, topic).lines[0])["timestamp_type"] == "LogAppendTime"
    assert replay(broker, topic, SAMPLE, "--timestamps", "now").err == ""


@pytest.mark.parametrize("headers", [[(b"a\0b", b"1")], [(b"a", b"1"), (b"a\0", None)]])
def test_a_header_name_is_never_dumped_cut_short(kt_broker, topic, headers):
    Partition(kt_broker, topic).write(["before", {"value": "odd", "headers": headers}, "after"])
    result = dump(kt_broker, topic, status=1)
    assert "offset 1: a header's name has a NUL byte" in result.err
    assert [decoded(line)["value"] for line in result.lines] == [b"before"]
    result = dump(kt_broker, topic, "--skip-message-on-error")
    assert [decoded(line)["value"] for line in result.lines] == [b"before", b"after"]


def test_blank_lines_are_passed_over_and_merged_topics_reported(kt_broker, topic, tmp_path):
    kt_broker.create_topic(topic)
    lines = '\ufeff{"topic":"a","value":"1"}\r\n\r\n \t\r\n{"topic":"b","value":"2"}\r\n\r\n'
    result = replay(kt_broker, topic, "--failed", tmp_path / "failed", input=lines)
    assert "several topics, such as 'a' and 'b'" in result.err
    assert [each["value"] for each in stored(kt_broker, topic)] == [b"1", b"2"]
    assert (tmp_path / "failed").read_bytes() == b""


BAD_LINES = {
    '{"value":"cut': "not one whole JSON object",
    '{"value":"1","value":"2"}': "duplicate",
    '{"value":"\\ud800"}': "invalid Unicode",
    '["value"]': "not a JSON object",
    '{"version":2,"new":1}': "version 2",
    '{"key":"k"}': 'no "value"',
    '{"value":"","hedaers":[]}': 'did you mean "headers"',
    '{"payload":"kcat"}': 'unknown member "payload"',
    '{"value":{"a":1}}': "must be a string or null",
    '{"value":"","value_base64":""}': "has both",
    '{"value_base64":"AA=A"}': "not base64",
    '{"value_base64":"AAA"}': "not base64",
    '{"value":"","timestamp":1.5}': "whole milliseconds",
    '{"value":"","timestamp":-5}': "before 1970",
    '{"value":"","headers":{"a":"1"}}': "must be a list",
    '{"value":"","headers":[{"name":"a\\u0000","value":""}]}': "header 1: a name with a NUL",
    '{"value":""}': '--keep-partitions needs "partition"',
}


def test_a_bad_line_is_named_and_ends_the_replay(kt_broker, topic):
    kt_broker.create_topic(topic)
    good = '{"partition":0,"value":"good"}\n'
    for line, cause in BAD_LINES.items():
        lines = f"{good}\n{line}\n{good}"
        result = replay(kt_broker, topic, "--keep-partitions", input=lines, status=1)
        assert cause in result.err
        assert "--from-line 3" in result.err
    assert [each["value"] for each in stored(kt_broker, topic)] == [b"good"] * len(BAD_LINES)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("kt-produce --keep-partitions", "needs --json"),
        ("kt-produce --json --keep-partitions --partition 0", "not both"),
        ("kt-produce --json --timestamps later", "keep, keep-or-now or now"),
        ("kt-produce --json --property parse.key=true", "no effect"),
        ("kt-consume --json --format %s", "only one of"),
        ("kt-consume --json --value-deserializer Long", "no effect"),
    ],
)
def test_contradicting_flags(kt_broker, topic, words, cause):
    cluster = ("--bootstrap-server", kt_broker.bootstrap)
    assert cause in run(*words.split(), *cluster, "--topic", topic, status=2).err
