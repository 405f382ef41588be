"""Looking up and resetting offsets, beside Kafka's own tools and with a broker down."""

from functools import partial

from support import run, wait_until
from support.offsets import fill, write


def test_same_offsets_as_kafka(kafka4, topic):
    flags = ["--topic", fill(kafka4, topic, partitions=12)]
    ours = partial(run, "kt-topics", "--bootstrap-server", kafka4.bootstrap, "--offsets", *flags)
    for time in ("latest", "max-timestamp"):
        assert ours("--time", time).out == kafka4.tool("get-offsets", *flags, "--time", time).out


def test_same_tables_as_kafka(kafka4, group, topic):
    ours = partial(run, "kt-groups", "--bootstrap-server", kafka4.bootstrap)
    scope = ["--group", group, "--topic", f"{fill(kafka4, topic)}:0"]
    for action in (["--reset-offsets", "--to-offset", 1, "--execute"], ["--delete-offsets"]):
        assert ours(*scope, *action).out == kafka4.tool("consumer-groups", *scope, *action).out


def test_a_partition_without_a_leader_costs_only_its_own_row(trio, group, topic):
    trio.create_topic(topic, assignment=[[1], [3], [2]])
    write(trio.address(node=2), topic, 2, range(3))
    cluster = ["--bootstrap-server", trio.address(node=1), "--topic", topic]
    offsets = partial(run, "kt-topics", *cluster, "--offsets")
    reset = partial(run, "kt-groups", *cluster, "--reset-offsets", "--group", group, "--export")
    assert offsets().lines == [f"{topic}:0:0", f"{topic}:1:0", f"{topic}:2:3"]
    reset("--to-earliest", "--execute")

    trio.kill_broker(3)
    for node in (1, 2):
        wait_until(lambda node=node: trio.metadata(node).topics[topic][1].leader < 0)
    partly = offsets(status=1)
    assert partly.lines == [f"{topic}:0:0", f"{topic}:2:3"]
    assert f"{topic}-1: it has no leader" in partly.err
    partly = reset("--to-latest", "--execute", status=1)
    assert partly.out == f"{topic},0,0\n{topic},2,3\n\n"
    assert f"{topic}-1: not reset: it has no leader" in partly.err
    run("kt-topics", *cluster, "--delete")
