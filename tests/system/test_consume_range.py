"""kt-consume --from-time, --to-time, --last and --assignor."""

import random

import pytest

from support import free_port, run
from support.batches import batch
from support.consuming import WHOLE_TOPIC, command, consume, filled, produce
from support.wire import Client

NOON = 1_704_196_800_000  # 2024-01-02T12:00:00Z
MINUTE = 60_000


def stamped(broker, topic, *partitions):
    """Creates the topic from lists of minutes after noon. Values are `partition:index`."""
    broker.create_topic(topic, len(partitions), config={"retention.ms": "-1"})
    with Client(broker.bootstrap) as client:
        for partition, minutes in enumerate(partitions):
            records = [
                {"value": f"{partition}:{index}", "timestamp": NOON + minute * MINUTE}
                for index, minute in enumerate(minutes)
            ]
            for start in range(0, len(records), 100):
                answer = client.produce(topic, batch(records[start : start + 100]), partition)
                assert answer["error_code"] == 0


def by_partition(result):
    return sorted(result.lines, key=lambda line: line.split(":")[0])


def test_window_is_exact_whatever_the_order_of_timestamps(broker, topic):
    seeded = random.Random(5)
    shuffled = [seeded.randrange(60) for _ in range(2500)]
    partitions = [shuffled, [], [0, 1], [50, 51], [20, *[59] * 2500, 29, 30]]
    stamped(broker, topic, *partitions)

    def within(low, high, last=9999):
        values = []
        for partition, minutes in enumerate(partitions):
            values += [f"{partition}:{i}" for i, m in enumerate(minutes) if low <= m < high][-last:]
        return values

    def read(*flags):
        return by_partition(consume(broker, topic, *flags, env={"TZ": "CET-1"}))

    start, stop = ("--from-time", "2024-01-02 13:20"), ("--to-time", "2024-01-02T12:30Z")
    assert read(*start, *stop) == within(20, 30)
    assert read(*stop) == within(0, 30)
    assert read("--from-time", NOON + 51 * MINUTE, "--until-end") == within(51, 60)
    assert read("--from-time", "15m", "--until-end") == []
    assert read("--last", 7, *stop) == within(0, 30, last=7)


def test_max_lateness_bounds_the_search(broker, topic):
    stamped(broker, topic, [0, 12, 1, 15, 2])
    flags = ("--to-time", NOON + 10 * MINUTE, "--max-lateness")
    assert consume(broker, topic, *flags, "5m").lines == ["0:0", "0:2"]
    assert consume(broker, topic, *flags, "6m").lines == ["0:0", "0:2", "0:4"]


@pytest.mark.parametrize("start", [("--from-time", NOON + MINUTE), ("--last", 1)])
def test_goes_on_to_follow(broker, topic, spawn, start):
    stamped(broker, topic, [0, 1])
    reader = spawn(*command(broker, topic, *start, "--max-messages", 2))
    reader.wait_for(lambda result: result.lines)
    produce(broker, topic, ["new"])
    assert reader.finish().lines == ["0:1", "new"]


def test_last_of_each_partition(broker, topic):
    sizes = [3000, 0, 2, 3]
    stamped(broker, topic, *([0] * size for size in sizes))
    for count in (0, 3, 2000, 2**63 - 1):
        expected = [f"{p}:{i}" for p, n in enumerate(sizes) for i in range(max(0, n - count), n)]
        assert by_partition(consume(broker, topic, "--last", count, "--until-end")) == expected
    assert consume(broker, topic, "--partition", 2, "--last", 1, "--until-end").lines == ["2:1"]


def test_assignor_is_what_the_group_is_offered(kt_broker, topic, group, spawn):
    filled(kt_broker, topic, 1)
    flags = ("--group", group, "--assignor")
    member = spawn(*command(kt_broker, topic, "--from-beginning", *flags, "roundrobin"))
    member.wait_for(lambda result: result.lines)
    with Client(kt_broker.bootstrap) as client:
        described = client.call("DescribeGroups", 0, groups=[group])["groups"][0]
    assert described["protocol_data"] == "roundrobin"
    misfit = consume(kt_broker, topic, *WHOLE_TOPIC, *flags, "range", status=1)
    assert "--assignor" in misfit.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--from-time 01/02/2024", "--from-time: '01/02/2024' is ambiguous"),
        ("--to-time 2024-10-27T02:30", "--to-time: '2024-10-27T02:30' is ambiguous"),
        ("--from-time 1h --to-time 2h", "must be before --to-time"),
        ("--from-time 1h --last 1", "give --from-time or --last, not both"),
        ("--from-beginning --last 1", "give --from-beginning or --last, not both"),
        ("--from-time 1h --group g", "give --from-time or a group"),
        ("--to-time 1h --command-property group.id=g", "give --to-time or a group"),
        ("--last 1 --group g", "give --last or a group"),
        ("--max-lateness 1m", "--max-lateness needs --to-time"),
        ("--assignor range", "--assignor needs --group"),
    ],
)
def test_refused_before_connecting(flags, message):
    cluster = ("--bootstrap-server", f"127.0.0.1:{free_port()}")
    berlin = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
    assert message in run("kt-consume", *cluster, *flags.split(), env=berlin, status=2).err
