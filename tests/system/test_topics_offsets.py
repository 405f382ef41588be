"""kt-topics --offsets."""

import json
from functools import partial

import pytest

from support import run
from support.offsets import at, fill


def offsets_on(broker):
    return partial(run, "kt-topics", "--bootstrap-server", broker.bootstrap, "--offsets")


def test_each_kind_of_time(broker, topic):
    offsets = partial(offsets_on(broker), "--topic", fill(broker, topic))
    for flags, expected in [
        ([], ["0:10", "1:4", "2:0"]),
        (["--time", -2], ["0:2", "1:0", "2:0"]),
        (["--time", "max-timestamp"], ["0:9", "1:1"]),
        (["--time", at(4)], ["0:4", "1:1"]),
        (["--time", at(4) + 1], ["0:5"]),
        (["--time", "1d"], ["0:2", "1:0"]),
    ]:
        assert offsets(*flags).lines == [f"{topic}:{line}" for line in expected]
    assert json.loads(offsets("--time", at(5), "--partitions", "0,1", "--json").out) == [
        {"topic": topic, "partition": 0, "offset": 5, "error": None},
        {"topic": topic, "partition": 1, "offset": None, "error": None},
    ]


def test_choosing_partitions(kt_broker, topic):
    offsets = offsets_on(kt_broker)
    kt_broker.create_topic(topic, partitions=12)
    chosen = offsets("--topic-partitions", f"{topic}:-1,{topic}.*:2-4,{topic}:10-").lines
    assert chosen == [f"{topic}:{partition}:0" for partition in (0, 10, 11, 2, 3)]
    assert "no partition matches" in offsets("--topic", topic, "--partitions", 12, status=1).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--time earliest-local", "cannot ask for earliest-local"),
        ("--time 01/02/2024", "--time: "),
        ("--partitions 0,x", "--partitions: 'x' is neither a partition nor a range"),
        ("--partitions ,", "the list is empty"),
        ("--topic-partitions t:3-3", "'3-3' is neither"),
        ("--topic-partitions t:0 --topic t", "cannot be used with --topic"),
    ],
)
def test_usage_errors(kt_broker, flags, message):
    assert message in offsets_on(kt_broker)(*flags.split(), status=2).err
