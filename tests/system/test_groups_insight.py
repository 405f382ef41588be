"""kt-groups --preview-assignment and --watch."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import termios
from contextlib import suppress

import pytest

from ktdev.wait import wait_until
from support import free_port, run
from support.groups import NONE, Group, Member


def preview(*arguments, **options):
    nowhere = {"KT_BOOTSTRAP_SERVER": f"127.0.0.1:{free_port()}"}
    return run("kt-groups", "--preview-assignment", *arguments, env=nowhere, **options)


def samples(result):
    return [json.loads(line) for line in result.out.split("\n")[:-1]]


def fill(broker, topic, partition, count):
    where = ["-b", broker.bootstrap, "-t", topic, "-p", partition]
    run("kcat", "-P", *where, input="x\n" * count)


def coordinated(broker, name, topic):
    """Returns the group once it has a coordinator, which a new Kafka makes only when asked."""
    group = Group(broker.bootstrap, name, topic)

    def ready():
        group.client.call("FindCoordinator", 2, key=name)
        return group.describe()["error_code"] == NONE

    wait_until(ready, "the group's coordinator")
    return group


def hold(group, name, partitions):
    """Returns the group's only member, which has assigned those partitions to itself."""
    member = Member(group, name)
    assert member.join()["error_code"] == NONE
    topic = group.topic.encode()
    layout = f">hih{len(topic)}si{len(partitions)}ii"
    share = struct.pack(layout, 0, 1, len(topic), topic, len(partitions), *partitions, -1)
    assert member.sync(assignments=[{"member_id": member.id, "assignment": share}])["assignment"]
    return member


def test_a_preview_needs_no_cluster():
    result = preview("--member", "B", "--member", "A", "--topic", "second:3", "--topic", "first:3")
    assert result.lines == [
        "ASSIGNOR        MEMBER          #PARTITIONS ASSIGNMENT",
        "range           B               2           first:2;second:2",
        "range           A               4           first:0,1;second:0,1",
        "roundrobin      B               3           first:1;second:0,2",
        "roundrobin      A               3           first:0,2;second:1",
        "roundrobin-0.11 B               3           first:1;second:0,2",
        "roundrobin-0.11 A               3           first:0,2;second:1",
        "",
        "ASSIGNOR        FEWEST  MOST    IMBALANCE  IDLE    UNASSIGNED  MOVED",
        "range           2       4       2          0       0           -",
        "roundrobin      3       3       0          0       0           -",
        "roundrobin-0.11 3       3       0          0       0           -",
    ]


def test_a_preview_counts_idle_members_and_unread_partitions():
    members = ["--member", "A=a:1", "--member", "B=a"]
    result = preview(*members, "--topic", "unread:2", "--assignor", "roundrobin-1.1", "--json")
    figures = {"fewest": 0, "most": 1, "imbalance": 1, "idle": 1, "unassigned": 2, "moved": None}
    shares = [
        {"member": "A", "assignment": [{"topic": "a", "partition": 0}]},
        {"member": "B", "assignment": []},
    ]
    assert json.loads(result.out) == [{"assignor": "roundrobin-1.1", **figures, "members": shares}]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--topic t:3", "name the members"),
        ("--consumers 2", "name the topics"),
        ("--consumers 2 --topic t:0,1", "NAME:COUNT"),
        ("--consumers 2 --topic t:1 --topic t:2", "both 1 and 2 partitions"),
        ("--consumers 2 --topic t:1000000 --topic u:1", "at most 1000000"),
        ("--member A --member A --topic t:1", "member 'A' is given twice"),
        ("--member A,B --topic t:1", "repeat --member"),
        ("--member A= --topic t:1", "topics after the '='"),
        ("--consumers 2 --topic t:1 --assignor sticky", "must be range, roundrobin"),
    ],
)
def test_a_wrong_preview_is_refused(arguments, cause):
    result = preview(*arguments.split(), status=2)
    assert cause in result.err
    assert not result.out


def test_a_live_group_is_previewed_beside_what_it_has(broker, topic, group):
    cluster = ["--bootstrap-server", broker.bootstrap]
    broker.create_topic(topic, partitions=4)
    with coordinated(broker, group, topic) as live:
        assert live.commit(0) == NONE
        assert "has no members" in preview(*cluster, "--group", group, status=1).err
        member = hold(live, "reader", [0, 1, 2])
        asked = [*cluster, "--group", group, "--assignor", "range", "--json"]
        current, ranged = json.loads(preview(*asked).out)
        assert (current["assignor"], current["most"], current["unassigned"]) == ("current", 3, 1)
        assert (ranged["members"][0]["member"], ranged["most"]) == (member.id, 4)
        assert ranged["moved"] == 0
        (scaled,) = json.loads(preview(*asked, "--consumers", 5).out)
        assert (scaled["most"], scaled["idle"]) == (1, 1)
    missing = preview(*cluster, "--consumers", 1, "--topic", f"{topic}-not", status=1)
    assert f"no topic '{topic}-not'" in missing.err


def test_watch_follows_a_backlog_until_it_is_cleared(broker, topic, group, spawn):
    broker.create_topic(topic, partitions=1)
    fill(broker, topic, 0, 1000)
    with coordinated(broker, group, topic) as live:
        member = hold(live, "reader", [0])
        assert member.commit(0) == NONE
        cluster = ["--bootstrap-server", broker.bootstrap, "--group", group]
        watch = spawn("kt-groups", "--watch", *cluster, "--interval", "100ms", "--json")

        def at_lag(lag):
            result = watch.wait_for(lambda r: any(s["lag"] == lag for s in samples(r)))
            return next(s for s in samples(result) if s["lag"] == lag)

        first = at_lag(1000)
        assert (first["status"], first["consumed_per_second"]) == ("measuring", None)
        for offset in (100, 200):
            assert member.commit(offset) == NONE
            seen = at_lag(1000 - offset)
        assert (seen["status"], seen["advice"]) == ("catching_up", "add_partitions")
        assert seen["produced_per_second"] == 0
        assert seen["catch_up_seconds"] == pytest.approx(800 / seen["consumed_per_second"])
        assert member.commit(1000) == NONE
        assert at_lag(0)["status"] == "caught_up"
        watch.stop(signal.SIGINT, status=0)


def test_watch_outlasts_a_restart_of_the_broker(own_broker, topic, group, spawn):
    broker = own_broker()
    fill(broker, broker.create_topic(topic), 0, 7)
    with coordinated(broker, group, topic) as live:
        assert live.commit(2) == NONE
    cluster = ["--bootstrap-server", broker.bootstrap, "--group", group, "--timeout", 4000]
    watch = spawn("kt-groups", "--watch", *cluster, "--interval", "100ms", "--json")
    watch.wait_for(samples)
    broker.stop()
    watch.wait_for(lambda result: samples(result)[-1]["status"] == "error")
    broker.start()
    watch.wait_for(lambda result: samples(result)[-1].get("lag") == 5)
    watch.stop(status=0)


def test_watch_writes_lines_to_a_pipe_and_frames_to_a_terminal(kt_broker, topic, group):
    fill(kt_broker, kt_broker.create_topic(topic, partitions=20), 13, 9)
    name = f"\x1b[5m{group}"
    with Group(kt_broker.bootstrap, name, topic) as live:
        assert {live.commit(0, partition) for partition in range(20)} == {NONE}
    watch = ["kt-groups", "--watch", "--bootstrap-server", kt_broker.bootstrap]
    assert "100ms to 1d" in run(*watch, "--group", name, "--interval", "0s", status=2).err
    assert f"{group}-not" in run(*watch, "--group", f"{group}-not", status=1).err

    watch += ["--group", name, "--interval", "100ms", "--samples", 2]
    titles, first, second = (line.split(maxsplit=6) for line in run(*watch).lines)
    assert titles == ["TIME", "GROUP", "#MEMBERS", "LAG", "PRODUCED/S", "CONSUMED/S", "STATUS"]
    assert first[2:] == ["0", "9", "-", "-", "no consumers are running"]
    assert second[2:6] == ["0", "9", "0", "0"]

    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 14, 120, 0, 0))
    run(*watch, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": "1", "LC_ALL": "C.UTF-8"})
    os.close(theirs)
    drawn = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            drawn += chunk
    _, _, frame = drawn.decode().split("\x1b[H")
    frame = re.sub(r"\x1b\[(K|J|\?7[lh])", "", frame)
    assert "\x1b" not in frame
    assert frame.count("\n") < 14
    assert re.search(r"lag +9 +██\r", frame)
    assert re.search(rf"CONSUMER-ID\r\n +{topic} +13 +9 ", frame)
    assert re.search(r"and \d+ more", frame)
