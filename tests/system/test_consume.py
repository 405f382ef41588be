"""kt-consume without a group."""

import signal
import subprocess

import pytest

from support import free_port, run, write_properties
from support.consuming import (
    WHOLE_TOPIC,
    command,
    consume,
    each,
    filled,
    numbered,
    produce,
    wait_until_full,
)


def test_until_end_prints_every_partition_in_order(broker, topic):
    lines = filled(broker, topic, 30_000, partitions=3)
    result = consume(broker, topic, *WHOLE_TOPIC)
    assert sorted(result.lines, key=lambda line: int(line[:9]) // 30_000) == lines
    assert result.err == "Processed a total of 90000 messages\n"


def test_until_end_needs_no_record_to_stop(broker, topic):
    broker.create_topic(topic, 3)
    assert consume(broker, topic, *WHOLE_TOPIC).out == ""
    produce(broker, topic, ["only"], partition=1)
    assert consume(broker, topic, *WHOLE_TOPIC).out == "only\n"
    assert consume(broker, topic, "--until-end").out == ""


def test_until_end_finds_the_ends_of_hundreds_of_partitions(kt_broker, topic):
    kt_broker.create_topic(topic, 513)
    edges = ["0", "255", "256", "511", "512"]
    for edge in edges:
        produce(kt_broker, topic, [edge], partition=int(edge))
    assert sorted(consume(kt_broker, topic, *WHOLE_TOPIC).lines) == edges


def test_until_end_leaves_out_later_records(broker, topic, spawn):
    lines = filled(broker, topic, 60_000)
    reader = spawn(*command(broker, topic, *WHOLE_TOPIC), stdout=subprocess.PIPE)
    wait_until_full(reader.popen.stdout)
    produce(broker, topic, ["late"])
    assert reader.popen.stdout.read().decode().split() == lines
    reader.finish()


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_records_larger_than_a_fetch(broker, topic, codec):
    broker.create_topic(topic, 1)
    lines = numbered(8, width=900_000)
    produce(broker, topic, lines, "-z", codec)
    assert consume(broker, topic, *WHOLE_TOPIC).lines == lines


def test_partition_offset_and_limit(broker, topic):
    lines = filled(broker, topic, 10, partitions=2)
    second = ("--partition", 1)
    assert consume(broker, topic, *second, "--offset", 3, "--max-messages", 2).lines == lines[13:15]
    whole = consume(broker, topic, *second, "--offset", "earliest", "--until-end")
    assert whole.lines == lines[10:]
    assert consume(broker, topic, *second, "--timeout-ms", 200).lines == []
    assert "has no offset 11" in consume(broker, topic, *second, "--offset", 11, status=1).err
    assert "has no partition 2" in consume(broker, topic, "--partition", 2, status=1).err


def test_formatter_properties(broker, topic, tmp_path):
    broker.create_topic(topic, 1)
    produce(broker, topic, ["k:v", "gone:"], "-K:", "-Z", "-H", "a=1", "-H", "b")
    file = tmp_path / "formatter.properties"
    write_properties(file, {"print.key": "true", "key.separator": "?", "null.literal": "-"})
    flags = each("--property", "print.offset=TRUE", "print.headers=true", "key.separator=|")
    result = consume(broker, topic, *WHOLE_TOPIC, "--formatter-config", file, *flags)
    assert result.lines == ["Offset:0|a:1,b:-|k|v", "Offset:1|a:1,b:-|gone|-"]


def test_undecodable_record_stops_or_is_skipped(broker, topic):
    broker.create_topic(topic, 1)
    produce(broker, topic, ["\0\0\0\1", "bad", "\0\0\1\0"])
    flags = (*WHOLE_TOPIC, "--value-deserializer", "Integer")
    stopped = consume(broker, topic, *flags, status=1)
    assert stopped.lines == ["1"]
    assert f"{topic}-0 offset 1: value: IntegerDeserializer needs 4 bytes, not 3" in stopped.err
    assert consume(broker, topic, *flags, "--skip-message-on-error").lines == ["1", "256"]


def test_follows_and_flushes_when_idle(broker, topic, spawn):
    lines = filled(broker, topic, 1)
    reader = spawn(*command(broker, topic, "--from-beginning"))
    reader.wait_for(lambda result: result.lines == lines)
    produce(broker, topic, ["next"])
    reader.wait_for(lambda result: result.lines == [*lines, "next"])
    assert reader.stop(signal.SIGINT, status=0).err == "Processed a total of 2 messages\n"


def test_include_matches_whole_names_and_finds_new_topics(broker, topic, spawn):
    for name in ("a", "a-not"):
        broker.create_topic(f"{topic}-{name}", 1)
        produce(broker, f"{topic}-{name}", [name])
    flags = ("--bootstrap-server", broker.bootstrap, "--whitelist", rf"{topic}-\w")
    reader = spawn("kt-consume", *flags, "--from-beginning", "--max-messages", 2)
    reader.wait_for(lambda result: result.lines)
    broker.create_topic(f"{topic}-b", 1)
    produce(broker, f"{topic}-b", ["b"])
    assert reader.finish().lines == ["a", "b"]


def test_missing_topic_fails_or_is_awaited_but_never_created(broker, topic, spawn):
    for flags in (["--until-end"], ["--timeout-ms", 100]):
        assert f"topic '{topic}' does not exist" in consume(broker, topic, *flags, status=1).err
    reader = spawn(*command(broker, topic, "--max-messages", 1))
    reader.wait_for(lambda result: "waiting" in result.err)
    assert topic not in broker.metadata().topics
    lines = filled(broker, topic, 1)
    assert reader.finish().lines == lines


def test_deleted_topic_ends_it(broker, topic, spawn):
    filled(broker, topic, 1)
    reader = spawn(*command(broker, topic, "--from-beginning"))
    reader.wait_for(lambda result: result.lines)
    run("kt-topics", "--bootstrap-server", broker.bootstrap, "--delete", "--topic", topic)
    assert f"topic '{topic}' has been deleted" in reader.finish(1).err


def test_topic_comes_from_the_environment_or_is_asked_for(broker, topic):
    lines = filled(broker, topic, 1)
    broker.create_topic(f"{topic}-other", 1)
    flags = ("kt-consume", "--bootstrap-server", broker.bootstrap, *WHOLE_TOPIC)
    assert run(*flags, env={"KT_TOPIC": topic}).lines == lines
    listing = run(*flags, status=2)
    assert f"  {topic}\n" in listing.err
    assert "__consumer_offsets" not in listing.err


@pytest.mark.parametrize("count", [1, 20_000], ids=["idle", "busy"])
def test_closed_pipe_ends_it_quietly(broker, topic, spawn, count):
    filled(broker, topic, count)
    reader = spawn(*command(broker, topic, "--from-beginning"), stdout=subprocess.PIPE)
    reader.popen.stdout.readline()
    reader.popen.stdout.close()
    assert reader.wait_for(lambda result: result.status is not None).expect(0).err == ""


def test_unreachable_cluster_is_named():
    address = f"127.0.0.1:{free_port()}"
    assert address in run("kt-consume", "--bootstrap-server", address, "--topic", "t", status=1).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--topic t --include t", "--topic or --include"),
        ("--topic t --offset 1", "--offset needs --partition"),
        ("--topic t --partition 0 --offset 1 --from-beginning", "--offset or --from-beginning"),
        ("--topic t --partition 0 --offset -1", "a number from 0"),
        ("--topic t --partition 0 --consumer-property group.id=g", "--partition or a group"),
        ("--topic t --group a --command-property group.id=b", "contradicts"),
        ("--topic t --from-beginning --command-property auto.offset.reset=latest", "contradicts"),
        ("--topic t --property print.keys=true", "did you mean 'print.key'"),
        ("--topic t --value-deserializer com.example.Avro", "com.example.Avro"),
        ("--topic t --formatter com.example.Formatter", "com.example.Formatter"),
        ("--include (", "("),
        ("--blacklist t", "--include"),
    ],
)
def test_usage_errors(flags, message):
    address = f"127.0.0.1:{free_port()}"
    assert message in run("kt-consume", "--bootstrap-server", address, *flags.split(), status=2).err
