"""kt-consume while Kafka deletes its records or goes away, and through other ways in."""

import json
import re
import subprocess

from support import run, wait_until, write_properties
from support.consuming import (
    WHOLE_TOPIC,
    command,
    consume,
    each,
    filled,
    produce,
    wait_until_full,
)


def test_overtaken_by_retention(kafka4, topic, group, spawn, tmp_path):
    lines = filled(kafka4, topic, 100_000)
    cooperative = ("--command-property", "partition.assignment.strategy=cooperative-sticky")
    readers = [
        spawn(*command(kafka4, topic, *WHOLE_TOPIC, *flags), stdout=subprocess.PIPE)
        for flags in ((), ("--group", group), ("--group", f"{group}-2", *cooperative))
    ]
    for reader in readers:
        wait_until_full(reader.popen.stdout)
    plan = tmp_path / "delete.json"
    deletion = {"topic": topic, "partition": 0, "offset": 90_000}
    plan.write_text(json.dumps({"partitions": [deletion]}))
    kafka4.tool("delete-records", "--offset-json-file", plan)

    for reader in readers:
        printed = reader.popen.stdout.read().decode().split()
        skipped = re.search(rf"{topic}-0: skipped offsets (\d+) to 89999", reader.finish(1).err)
        assert printed == lines[: int(skipped[1])] + lines[90_000:]


def test_until_end_across_compaction_gaps(kafka4, topic):
    eager = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    kafka4.create_topic(topic, 1, config=eager)
    produce(kafka4, topic, ["a:1", "b:2", "a:3", "a:4"], "-K:")
    produce(kafka4, topic, ["c:5"], "-K:")

    def read():
        return consume(kafka4, topic, *WHOLE_TOPIC, "--property", "print.offset=true").lines

    wait_until(lambda: len(read()) < 5, timeout=120)
    assert read() == ["Offset:1\t2", "Offset:3\t4", "Offset:4\t5"]


def test_only_topic_is_the_default_and_an_outage_is_reported(own_kafka, topic, group, spawn):
    cluster = own_kafka()
    lines = filled(cluster, topic, 100_000)
    bare = ("kt-consume", "--bootstrap-server", cluster.bootstrap, "--from-beginning")
    follower = spawn(*bare)
    # Its commit is still to be made when the broker dies.
    member = spawn(*bare, "--group", group, "--command-property", "auto.commit.interval.ms=600000")
    impatient = each("--command-property", "default.api.timeout.ms=1000", "request.timeout.ms=1000")
    bounded = spawn(*bare, "--until-end", *impatient, stdout=subprocess.PIPE)
    wait_until_full(bounded.popen.stdout)
    for reader in (follower, member):
        reader.wait_for(lambda result: len(result.lines) == len(lines))

    (node,) = cluster.brokers
    cluster.kill_broker(node)
    bounded.popen.stdout.read()
    assert "gave up before the end" in bounded.finish(1).err
    assert cluster.bootstrap in follower.wait_for(lambda result: "still trying" in result.err).err
    stopped = member.stop(timeout=20, status=1)  # long before session.timeout.ms
    assert "cannot commit" in stopped.err
    assert "Processed a total of 100000" in stopped.err

    cluster.heal()
    produce(cluster, topic, ["after"])
    assert follower.wait_for(lambda result: "after" in result.out).lines == [*lines, "after"]


def test_old_tutorial_through_zookeeper(kafka3, topic):
    lines = filled(kafka3, topic, 3)
    flags = ("--zookeeper", kafka3.zookeeper, "--topic", topic, *WHOLE_TOPIC)
    assert run("kt-consume", *flags).lines == lines


def test_group_over_sasl_and_tls(kafka4, topic, group, tmp_path):
    lines = filled(kafka4, topic, 30_000)
    file = tmp_path / "consumer.properties"
    write_properties(file, kafka4.client_settings("sasl_tls", mechanism="PLAIN"))
    cluster = ("--bootstrap-server", kafka4.address("sasl_tls"), "--consumer.config", file)
    result = run("kt-consume", *cluster, "--topic", topic, "--group", group, *WHOLE_TOPIC)
    assert result.lines == lines
