"""kt-groups --list, --describe and --delete."""

import json

import pytest

from support import free_port, run
from support.consuming import filled
from support.groups import Member
from support.lagging import active, committed, groups_on


def cells(result):
    return [line.split() for line in result.lines[2:]]


def test_lag_totals_and_the_limit(broker, topic, group):
    groups = groups_on(broker)
    other = f"{topic}-z"
    filled(broker, topic, 10, partitions=2)
    filled(broker, other, 5)
    committed(broker, group, {(topic, 0): 3, (topic, 1): 14, (other, 0): 1})

    result = groups("--describe", "--group", group, "--max-lag", 11)
    assert cells(result) == [
        [group, topic, "0", "3", "10", "7", "-", "-", "-"],
        [group, topic, "1", "14", "10", "-4", "-", "-", "-"],
        [group, other, "0", "1", "5", "4", "-", "-", "-"],
    ]
    assert f"Consumer group '{group}' has no active members." in result.err
    assert f"Total lag of '{group}': 11\n  {topic}: 7\n  {other}: 4\n" in result.err
    result = groups("--describe", "--group", group, "--max-lag", 10, status=3)
    assert "lags by 11, more than --max-lag 10" in result.err


def test_members_and_their_partitions(kt_broker, topic, group):
    groups = groups_on(kt_broker)
    filled(kt_broker, topic, 4, partitions=4)
    committed(kt_broker, group, {(topic, 0): 1, (topic, 1): 2, (topic, 3): 4})
    with active(kt_broker, group, topic, {"a": [1], "b": [3, 2], "idle": []}) as live:
        result = groups("--describe", "--group", group)
        assert [(row[2], row[5], row[8]) for row in cells(result)] == [
            ("2", "-", "b"),
            ("3", "0", "b"),
            ("1", "2", "a"),
            ("0", "3", "-"),
        ]
        assert "at least 5 (unknown for 1 of 4 partitions)" in result.err

        (found,) = json.loads(groups("--describe", "--group", group, "--json").out)
        assert (found["state"], found["assignor"]) == ("Stable", "range")
        assert (found["total_lag"], found["unknown_partitions"]) == (5, 1)
        members = {member["client_id"]: member for member in found["members"]}
        assert members["a"]["instance_id"] == "fixed"
        assert members["a"]["assignment"] == [{"topic": topic, "partition": 1}]
        assert found["partitions"][2] == {
            "topic": topic,
            "partition": 2,
            "current_offset": None,
            "log_end_offset": 4,
            "lag": None,
            "consumer_id": members["b"]["consumer_id"],
            "error": None,
        }

        result = groups("--describe", "--group", group, "--members", "--verbose")
        shares = {row[-6]: row[-3] for row in cells(result)}
        assert shares == {"a": f"{topic}:1", "b": f"{topic}:2,3", "idle": "-"}
        assert result.err == ""
        assert "has active members" in groups("--delete", "--group", group, status=1).err

        Member(live, "late").begin_join()
        live.await_state("PreparingRebalance", 4)
        assert "is rebalancing" in groups("--describe", "--group", group).err


def test_a_deleted_topic_costs_only_its_rows(kt_broker, topic, group):
    kept = f"{topic}-kept"
    filled(kt_broker, kept, 5)
    kt_broker.create_topic(topic)
    committed(kt_broker, group, {(kept, 0): 2})
    with active(kt_broker, group, topic, {"a": [0]}):
        run("kt-topics", "--bootstrap-server", kt_broker.bootstrap, "--delete", "--topic", topic)
        result = groups_on(kt_broker)("--describe", "--group", group)
    assert [(row[1], row[5]) for row in cells(result)] == [(topic, "-"), (kept, "3")]
    assert f"no lag for {topic}-0" in result.err
    assert topic not in kt_broker.metadata().topics


def test_many_groups(own_broker):
    broker = own_broker()
    groups = groups_on(broker)
    assert groups("--describe", "--all-groups", "--json").out == "[]\n"
    broker.create_topic("t")
    for name in ("b", "a", "é\x1b"):
        committed(broker, name, {("t", 0): 0})

    assert groups("--list").lines == ["a", "b", "é\\x1b"]
    assert groups("--list", "--state", "stable").lines == [f"{'GROUP':25} {'STATE':20}"]
    listed = json.loads(groups("--list", "--state", "Stable,Empty", "--json").out)
    assert listed == [{"group": name, "state": "Empty"} for name in ("a", "b", "é\x1b")]

    result = groups("--describe", "--json", "--group", "b", "--group", "absent", status=1)
    absent, found = json.loads(result.out)
    assert absent == {"group": "absent", "error": "Consumer group 'absent' does not exist."}
    assert found["total_lag"] == 0

    result = groups("--delete", "--group", "absent", "--group", "b", "--group", "b", status=1)
    assert result.out == "\nThese consumer groups were deleted successfully: 'b'\n"
    assert result.err.count("could not be deleted") == 1
    result = groups("--delete", "--all-groups")
    assert result.out == "Deletion of requested consumer groups ('a', 'é\\x1b') was successful.\n"
    assert groups("--list").out == ""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give one of --list"),
        ("--list --delete", "cannot be combined"),
        ("--delete", "needs --group or --all-groups"),
        ("--delete --group=", "needs a name"),
        ("--delete --group g --all-groups", "cannot be combined"),
        ("--delete --group g --dry-run", "--dry-run does not go with --delete"),
        ("--delete --group g --topic t", "--topic does not go with --delete"),
        ("--describe --group g --members --state", "at most one"),
        ("--describe --group g --state Stable", "takes no value"),
        ("--describe --group g --members --max-lag 1", "--max-lag does not go"),
        ("--list --state Stabel", "'Stabel' is not one of"),
    ],
)
def test_wrong_flags_are_refused_before_connecting(flags, message):
    cluster = ["--bootstrap-server", f"127.0.0.1:{free_port()}"]
    assert message in run("kt-groups", *cluster, *flags.split(), status=2).err
