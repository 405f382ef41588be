"""What kt-broker keeps of groups across restarts, and the limits that it sets them."""

import random
import struct
from contextlib import ExitStack, suppress

import pytest

from ktdev.errors import DevError
from support import groups as code
from support import wait_until
from support.groups import NONE, Group, Member
from support.wire import Client, batch

MIB = 1 << 20
PARTITIONS = 32
ODD_NAMES = ["", ".", "..", "../../escape", "a/b", "a\0b", "a\0c", "a\nforged", "é€😀", "x" * 32767]


@pytest.fixture
def connect(group, topic):
    """Opens a view of a group, by default the test's own. Open it again after a restart."""
    with ExitStack() as stack:
        yield lambda broker, name=group: stack.enter_context(Group(broker.bootstrap, name, topic))


@pytest.fixture
def start(own_broker, topic):
    def with_topic(settings=None):
        broker = own_broker(settings)
        broker.create_topic(topic, PARTITIONS)
        return broker

    return with_topic


def store_files(broker):
    return sorted((broker.data / "group-offsets").glob("*.log"))


def store_size(broker):
    size = 0
    for file in store_files(broker):
        with suppress(FileNotFoundError):
            size += file.stat().st_size
    return size


def send_large_commit(group, offset):
    """Commits `offset` in every partition, with 128 KiB of metadata in all."""
    entry = {"committed_offset": offset, "committed_metadata": "m" * 4096}
    partitions = [entry | {"partition_index": index} for index in range(PARTITIONS)]
    topics = [{"name": group.topic, "partitions": partitions}]
    group.client.send("OffsetCommit", 8, group_id=group.name, topics=topics)


def large_commit(group, offset):
    send_large_commit(group, offset)
    assert {p["error_code"] for p in group.client.receive()["topics"][0]["partitions"]} == {NONE}


@pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill"])
def test_offsets_members_and_deletions_survive(start, connect, topic, kill):
    broker = start()
    group, deleted = connect(broker), connect(broker, "deleted")
    assert group.commit(1, 0) == group.commit(2, 1, metadata="note") == NONE
    assert group.delete_offset(0) == deleted.commit(1) == deleted.delete() == NONE
    leader = group.start("a", instance="one")
    follower = group.add(leader, "b")
    before = group.describe()

    broker.restart(kill=kill)
    group = leader.group = follower.group = connect(broker)
    assert group.fetch() == {(topic, 1): (2, "note")}
    assert group.describe() == before
    assert leader.standing() == follower.standing() == (NONE, NONE)
    assert Member(group, "a", instance="one").join()["skip_assignment"]
    assert connect(broker, "deleted").describe()["group_state"] == "Dead"


def test_a_static_member_whose_new_id_was_lost_is_not_fenced(start, connect):
    broker = start()
    group = connect(broker)
    former = group.start("a", instance="one", protocols=["range", "sticky"])
    successor = Member(group, "a", instance="one", protocols=["sticky"])
    assert successor.join()["generation_id"] == 2  # Not stored until it is Stable.

    broker.restart(kill=True)
    former.group = successor.group = connect(broker)
    assert successor.heartbeat() == code.UNKNOWN_MEMBER_ID
    assert former.heartbeat() == NONE
    assert successor.heartbeat() == code.FENCED_INSTANCE_ID


def test_a_member_that_died_with_the_broker_expires(start, connect):
    broker = start()
    connect(broker).start("a", session_timeout_ms=1000)
    broker.restart(kill=True)
    connect(broker).await_state("Empty", 0)


def test_kills_during_commits_and_rewrites_lose_nothing(start, connect):
    broker = start()
    chance = random.Random(4)
    assert connect(broker, "idle").commit(42) == NONE
    offset = 0
    for _ in range(12):
        group = connect(broker)
        for _ in range(chance.randrange(1, 20)):
            large_commit(group, offset := offset + 1)
        send_large_commit(group, offset + 1)
        broker.restart(kill=True)
        found = connect(broker).offsets()
        assert found in [dict.fromkeys(range(PARTITIONS), n) for n in (offset, offset + 1)]
        assert connect(broker, "idle").offsets() == {0: 42}
    assert int(store_files(broker)[0].stem) > 0, "the log was never rewritten"


@pytest.mark.parametrize("sync", [{}, {"kt.sync": "never"}], ids=["synced", "unsynced"])
def test_the_store_stays_small(start, connect, sync):
    broker = start(sync)
    groups = [connect(broker, f"group-{number}") for number in range(5)]
    for offset in range(12):  # 7.5 MiB of commits, of which 640 KiB are current.
        for group in groups:
            large_commit(group, offset)
    wait_until(lambda: store_size(broker) < 4 * MIB, "the store to shrink")
    broker.restart(kill=True)
    for group in groups:
        assert connect(broker, group.name).offsets() == dict.fromkeys(range(PARTITIONS), 11)


def test_a_torn_commit_is_dropped_whole(start, connect):
    broker = start()
    for offset in (1, 2):
        large_commit(connect(broker), offset)
    broker.kill()
    (file,) = store_files(broker)
    file.write_bytes(file.read_bytes()[:-100])
    broker.start()
    assert connect(broker).offsets() == dict.fromkeys(range(PARTITIONS), 1)
    assert "group-offsets" in broker.log


@pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill"])
def test_damage_costs_only_the_commit_that_it_hits(start, connect, kill):
    broker = start()
    group = connect(broker)
    for partition, metadata in enumerate(["first", "second", "third"]):
        assert group.commit(7, partition, metadata=metadata) == NONE
    (broker.kill if kill else broker.stop)()
    (file,) = store_files(broker)
    file.write_bytes(file.read_bytes().replace(b"second", b"sec0nd"))
    broker.start()
    assert connect(broker).offsets() == {0: 7, 2: 7}
    assert "group-offsets" in broker.log


def test_a_newer_format_is_refused_and_left_alone(start):
    broker = start()
    broker.stop()
    file = broker.data / "group-offsets" / f"{0:020}.log"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(newer := batch([struct.pack(">h", 2)]))
    with pytest.raises(DevError, match=r"group-offsets.*format version 2"):
        broker.start()
    assert file.read_bytes() == newer


def test_a_new_topic_does_not_inherit_offsets(start, connect, topic):
    broker = start()
    group = connect(broker)
    assert group.commit(7) == NONE
    group.call("DeleteTopics", 4, topic_names=[topic], timeout_ms=30_000)
    broker.create_topic(topic, 2)
    assert group.offsets() == {}
    broker.restart(kill=True)
    group = connect(broker)
    assert group.offsets() == {}
    assert group.commit(1, 1) == NONE
    broker.restart(kill=True)
    assert connect(broker).offsets() == {1: 1}


def test_expired_offsets_go_and_then_their_group(start, connect):
    broker = start({"offsets.retention.check.interval.ms": 20})
    group, active = connect(broker), connect(broker, "active")
    assert active.start("a").commit(1, version=2, retention_time_ms=1) == NONE
    assert group.commit(2, 1) == group.commit(1, version=2, retention_time_ms=1) == NONE
    wait_until(lambda: group.offsets() == {1: 2}, "one offset to expire")
    assert group.commit(2, 1, version=2, retention_time_ms=1) == NONE
    group.await_state("Dead", 0)
    assert active.offsets() == {0: 1}
    broker.restart(kill=True)
    assert connect(broker).describe()["group_state"] == "Dead"


def test_any_text_is_a_group_name(start, connect):
    broker = start()
    assert connect(broker).commit(1) == NONE
    files = set(broker.folder.parent.rglob("*"))
    for number, name in enumerate(ODD_NAMES):
        group = connect(broker, name)
        assert (group.start("a") if name else group).commit(number) == NONE
    assert set(broker.folder.parent.rglob("*")) == files
    assert "\nforged" not in broker.log
    broker.restart(kill=True)
    for number, name in enumerate(ODD_NAMES):
        group = connect(broker, name)
        assert group.offsets() == {0: number}
        assert group.listing()


def test_the_longest_client_and_instance_ids_get_a_member_id(kt_broker, connect):
    member = connect(kt_broker).start("c" * 32767, instance="i" * 32767)
    assert member.heartbeat() == NONE


def test_the_first_rebalance_waits_for_more_members(start, connect):
    group = connect(start({"group.initial.rebalance.delay.ms": 600_000}))
    a, b = (Member(group, name, rebalance_timeout_ms=600_000) for name in "ab")
    a.begin_join()
    b.begin_join()
    group.await_state("PreparingRebalance", 2)
    assert not a.client.has_response()


def test_configured_limits(start, connect):
    group = connect(start({"group.max.size": 2, "offset.metadata.max.bytes": 4}))
    a = group.start("a", instance="one")
    b = group.add(a, "b")
    assert Member(group, "c").try_join()["error_code"] == code.GROUP_MAX_SIZE_REACHED
    assert Member(group, "a", instance="one").join()["error_code"] == NONE
    assert b.commit(1, metadata="four") == NONE
    assert b.commit(2, metadata="fives") == code.OFFSET_METADATA_TOO_LARGE
    assert group.offsets() == {0: 1}


def test_a_groups_memory_is_limited(start, connect):
    broker = start()
    group = connect(broker)
    a = group.start("a")
    many = Member(group, "many", protocols=["range", *map(str, range(32))])
    large = Member(group, "large")
    large.offer(["range"], bytes(64 * MIB))
    assert many.try_join()["error_code"] == large.try_join()["error_code"] == code.POLICY_VIOLATION
    assert "too many or too large" in broker.log
    assert a.heartbeat() == NONE

    a.join()
    share = {"member_id": a.id, "assignment": bytes(64 * MIB)}
    assert a.sync(assignments=[share])["error_code"] == code.POLICY_VIOLATION
    a.join()
    assert a.sync(a)["assignment"] == b"a"


def test_the_memory_of_all_groups_is_limited(start, connect):
    broker = start({"group.initial.rebalance.delay.ms": 600_000})
    for name in "abcd":  # Leaves 1 MiB, which is 32 of the longest names.
        member = Member(connect(broker, name), name, version=3, rebalance_timeout_ms=600_000)
        member.offer(["range"], bytes(64 * MIB - MIB // 4))
        member.begin_join()
        member.group.await_state("PreparingRebalance", 1)
    with Client(broker.bootstrap) as client:

        def create(number):
            name = f"{number:05}".ljust(32767)
            request = {"group_id": name, "session_timeout_ms": 60_000}
            return client.call("JoinGroup", 0, request)["error_code"]

        assert next(n for n in range(40) if create(n) == code.POLICY_VIOLATION) == 32
    assert "delete unused ones" in broker.log
    assert connect(broker).commit(1) == code.POLICY_VIOLATION
    assert connect(broker, "00000".ljust(32767)).delete() == NONE
    assert connect(broker).commit(1) == NONE


def test_a_small_request_cannot_ask_for_a_huge_answer(start, connect):
    broker = start()
    group = connect(broker)
    large_commit(group, 1)
    with pytest.raises(ConnectionError):
        group.call("OffsetFetch", 8, groups=[{"group_id": group.name, "topics": None}] * 3000)

    group = connect(broker)
    member = Member(group, "a")
    member.offer(["range"], bytes(MIB))
    member.join()
    with pytest.raises(ConnectionError):
        group.call("DescribeGroups", 5, groups=[group.name] * 300)
    assert len(connect(broker).offsets()) == PARTITIONS


def test_a_member_that_hangs_up_while_it_waits_harms_nobody(kt_broker, connect):
    group = connect(kt_broker)
    a, b = group.start("a"), Member(group, "b", session_timeout_ms=1000)
    b.begin_join()
    group.await_state("PreparingRebalance", 2)
    b.client.close()
    assert len(a.join()["members"]) == 2
    group.await_state("PreparingRebalance", 1)


def test_a_transactional_producer_is_told_why_not(kt_broker):
    with Client(kt_broker.bootstrap) as client:
        answer = client.call("FindCoordinator", 3, key="id", key_type=1)
    assert answer["error_code"] == code.UNSUPPORTED_VERSION
    assert "no transactions" in answer["error_message"]
