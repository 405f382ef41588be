"""kt-groups beside Kafka's own tool, and on clusters that kt-broker cannot imitate."""

import json

import pytest

from support import unique_name, wait_until
from support.commands import rdkafka_version
from support.consuming import filled, produce
from support.lagging import active, committed, coordinator_of, groups_on


@pytest.mark.parametrize("view", ["--offsets", "--members", "--members --verbose", "--state"])
def test_same_tables_as_kafka(kt_broker, topic, group, view):
    filled(kt_broker, topic, 3, partitions=4)
    for name in (group, f"{group}-empty"):
        committed(kt_broker, name, {(topic, 0): 1, (topic, 1): 5})
    flags = ["--describe", "--group", group, "--group", f"{group}-empty", *view.split()]
    with active(kt_broker, group, topic, {"a": [1], "b": [2, 3], "idle": []}):
        expected = kt_broker.tool("consumer-groups", *flags).lines
        lines = groups_on(kt_broker)(*flags).lines
    assert lines[:2] == expected[:2]
    assert sorted(lines) == sorted(expected)


def test_kafka_3(kafka3, topic, group):
    groups = groups_on(kafka3)
    filled(kafka3, topic, 3)
    committed(kafka3, group, {(topic, 0): 1})
    assert group in groups("--list").lines
    assert groups("--describe", "--group", group).lines[2].split()[3:6] == ["1", "3", "2"]
    groups("--delete", "--group", group)
    assert "does not exist" in groups("--describe", "--group", group, status=1).err


def test_a_group_of_the_consumer_protocol_is_not_taken_for_dead(kafka4, topic, group, spawn):
    groups = groups_on(kafka4)
    filled(kafka4, topic, 3)
    committed(kafka4, group, {(topic, 0): 3})
    flags = ["--topic", topic, "--group", group, "--command-property", "group.protocol=consumer"]
    consumer = spawn(*kafka4.tool_command("console-consumer"), *flags)
    produce(kafka4, topic, ["joined"])

    def described():
        return json.loads(groups("--describe", "--group", group, "--json").out)[0]

    consumer.wait_for(lambda result: result.lines == ["joined"])
    wait_until(lambda: described()["state"] == "Stable", "the group to settle")
    found = described()
    assert found["partitions"][0]["log_end_offset"] == 4
    members = ("--describe", "--members", "--group", group)
    if rdkafka_version() < (2, 10):
        assert found["members"] is None
        assert "consumer protocol" in groups(*members, status=1).err
    else:
        (member,) = found["members"]
        assert member["assignment"] == [{"topic": topic, "partition": 0}]
        assert member["consumer_id"] in groups(*members).out


def test_a_leaderless_partition_costs_only_its_row(trio, topic):
    group = unique_name("group")
    coordinator, _ = coordinator_of(trio, group)
    victim = next(node for node in trio.brokers if node != coordinator)
    trio.create_topic(topic, assignment=[[coordinator], [victim]])
    produce(trio, topic, "abc")
    committed(trio, group, {(topic, 0): 1, (topic, 1): 0})
    trio.kill_broker(victim)

    result = groups_on(trio)("--describe", "--group", group, "--max-lag", 5, status=1)
    assert [line.split()[2:6] for line in result.lines[2:]] == [
        ["0", "1", "3", "2"],
        ["1", "0", "-", "-"],
    ]
    assert f"no lag for {topic}-1" in result.err
