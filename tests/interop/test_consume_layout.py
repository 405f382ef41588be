"""kt-consume beside Kafka's console consumer, on records written by the Java producer."""

import pytest

from support import unique_name
from support.consuming import WHOLE_TOPIC, consume, each, filled

FIELDS = ("timestamp", "partition", "offset", "delivery", "epoch", "headers", "key")
EVERY_FIELD = [f"print.{field}=true" for field in FIELDS]
SEPARATORS = ["key.separator=|", "line.separator=;", "headers.separator=&", "null.literal=-"]
SERIALIZATION = "org.apache.kafka.common.serialization"


@pytest.fixture(scope="module")
def prefix(kafka4):
    name = unique_name("consume")
    for kind in ("mixed", "numbers", "transactions"):
        kafka4.create_topic(f"{name}-{kind}", 1)
    kafka4.java("ConsumeFixture", kafka4.bootstrap, name)
    return name


def assert_same_output(cluster, topic, count, *flags):
    flags = ("--partition", 0, "--offset", "earliest", "--max-messages", count, *flags)
    theirs = cluster.tool("console-consumer", "--topic", topic, *flags)
    ours = consume(cluster, topic, *flags)
    assert ours.stdout == theirs.stdout != b""
    assert ours.err in theirs.err


@pytest.mark.parametrize(
    "properties", [EVERY_FIELD, ["print.headers=true", "print.key=true", *SEPARATORS]]
)
def test_same_layout(kafka4, prefix, properties):
    assert_same_output(kafka4, f"{prefix}-mixed", 16, *each("--formatter-property", *properties))


def test_same_numbers(kafka4, prefix):
    flags = (
        *("--formatter-property", "print.key=true"),
        *("--key-deserializer", f"{SERIALIZATION}.LongDeserializer"),
        *("--value-deserializer", f"{SERIALIZATION}.DoubleDeserializer"),
    )
    assert_same_output(kafka4, f"{prefix}-numbers", 15, *flags)


@pytest.mark.parametrize("grouped", [False, True])
def test_until_end_across_transaction_markers(kafka4, prefix, group, grouped):
    def read(level):
        flags = ("--group", f"{group}-{level}") if grouped else ()
        topic = f"{prefix}-transactions"
        return consume(kafka4, topic, *WHOLE_TOPIC, "--isolation-level", level, *flags).lines

    assert read("read_uncommitted") == ["kept-1", "aborted-1", "kept-2", "aborted-2"]
    assert read("read_committed") == ["kept-1", "kept-2"]


def test_last_counts_records_not_offsets(kafka4, prefix):
    def last(count, level):
        flags = ("--last", count, "--until-end", "--isolation-level", level)
        return consume(kafka4, f"{prefix}-transactions", *flags).lines

    assert last(1, "read_uncommitted") == ["aborted-2"]
    assert last(3, "read_uncommitted") == ["aborted-1", "kept-2", "aborted-2"]
    assert last(1, "read_committed") == ["kept-2"]
    assert last(3, "read_committed") == ["kept-1", "kept-2"]


def test_group_passes_between_the_two_tools(kafka4, topic, group):
    lines = filled(kafka4, topic, 30)
    flags = ("--group", group, "--from-beginning", "--max-messages", 10)
    assert consume(kafka4, topic, *flags).lines == lines[:10]
    assert kafka4.tool("console-consumer", "--topic", topic, *flags).lines == lines[10:20]
    assert consume(kafka4, topic, *flags).lines == lines[20:]
