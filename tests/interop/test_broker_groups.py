"""The same group requests go to Apache Kafka and to kt-broker, and every answer must be the same.

A scene asserts what it is about, so that it cannot pass by going equally wrong on both.
"""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import groups as code
from support import wait_until
from support.groups import NONE, Group, Member, subscription
from support.wire import Client

SHORT_MS = 1500
SCENES = []


def scene(function):
    SCENES.append(function)
    return function


@pytest.fixture(scope="module")
def kafka(kafka4):
    """Kafka, once its coordinator has loaded: the first group request creates its offsets topic."""
    with Client(kafka4.bootstrap) as client:

        def is_ready():
            found = client.call("FindCoordinator", 0, key="any")
            beat = client.call("Heartbeat", 0, group_id="any")
            return (found["error_code"], beat["error_code"]) == (NONE, code.UNKNOWN_MEMBER_ID)

        wait_until(is_ready, "Kafka's group coordinator")
    return kafka4


@pytest.fixture
def compare(kafka, kt_broker, group, topic):
    def answers(broker, play):
        with Group(broker.bootstrap, group, broker.create_topic(topic, 3)) as subject:
            play(subject)
            return subject.answers

    def on_both(play):
        with ThreadPoolExecutor() as pool:  # So that their waits for timeouts overlap.
            kafkas = pool.submit(answers, kafka, play)
            ours = pool.submit(answers, kt_broker, play)
        for step, (expected, actual) in enumerate(zip(kafkas.result(), ours.result(), strict=True)):
            assert actual == expected, f"answer {step}"

    return on_both


@scene
def unknown_group(group):
    stranger = Member(group, "a")
    stranger.id, stranger.generation = "nobody", 1
    assert stranger.standing() == (code.UNKNOWN_MEMBER_ID, code.ILLEGAL_GENERATION)
    assert stranger.sync()["error_code"] == code.UNKNOWN_MEMBER_ID
    assert stranger.try_join()["error_code"] == code.UNKNOWN_MEMBER_ID
    assert stranger.leave(0) == stranger.leave(5) == code.UNKNOWN_MEMBER_ID
    assert group.delete() == group.delete_offset() == code.GROUP_ID_NOT_FOUND
    assert group.fetch() == {}
    assert group.describe()["group_state"] == "Dead"
    assert group.listing() == []


@scene
def empty_group_id(group):
    group.name = ""
    member = Member(group, "a")
    assert member.try_join()["error_code"] == code.INVALID_GROUP_ID
    assert member.sync()["error_code"] == code.INVALID_GROUP_ID
    assert member.heartbeat() == member.leave() == group.delete_offset() == code.INVALID_GROUP_ID


@scene
def each_state(group):
    a, b = Member(group, "a"), Member(group, "b")
    assert a.join()["leader"] == a.id
    assert group.describe()["group_state"] == "CompletingRebalance"
    assert a.standing() == (NONE, code.REBALANCE_IN_PROGRESS)
    assert a.sync(a)["assignment"] == b"a"
    assert group.describe()["group_state"] == "Stable"
    assert a.standing() == (NONE, NONE)
    assert a.sync()["assignment"] == b"a"
    assert group.commit(5) == code.UNKNOWN_MEMBER_ID

    b.begin_join()
    group.await_state("PreparingRebalance", 2)
    assert a.standing() == (code.REBALANCE_IN_PROGRESS, NONE)
    assert a.sync()["error_code"] == code.REBALANCE_IN_PROGRESS
    assert (len(a.join()["members"]), len(b.end_join()["members"])) == (2, 0)
    b.begin_sync()
    assert not b.client.has_response(0.1)
    a.sync(b)
    assert b.end_sync()["assignment"] == b"b"
    group.describe()

    assert a.leave() == NONE
    assert b.join()["leader"] == b.id
    assert b.leave() == NONE
    group.await_state("Empty", 0)
    assert b.standing() == (code.UNKNOWN_MEMBER_ID, code.UNKNOWN_MEMBER_ID)
    assert b.sync()["error_code"] == code.UNKNOWN_MEMBER_ID
    assert group.commit(5) == NONE
    assert group.start("c").generation == 5


@scene
def wrong_claims(group):
    a = group.start("a")
    for generation in (-1, 0, 2):
        assert a.heartbeat(generation_id=generation) == code.ILLEGAL_GENERATION
        assert a.sync(generation_id=generation)["error_code"] == code.ILLEGAL_GENERATION
        assert a.commit(1, generation_id_or_member_epoch=generation) == code.ILLEGAL_GENERATION
    assert a.heartbeat(member_id="nobody") == a.commit(1, member_id="x") == code.UNKNOWN_MEMBER_ID
    assert a.heartbeat(group_instance_id="nobody") == code.UNKNOWN_MEMBER_ID
    for claim in ({"protocol_type": "connect"}, {"protocol_name": "sticky"}):
        assert a.sync(**claim)["error_code"] == code.INCONSISTENT_GROUP_PROTOCOL
    assert a.standing() == (NONE, NONE)


@scene
def refused_joins(group):
    def refusal(**options):
        return Member(group, "b", **options).try_join()["error_code"]

    for version in (0, 9):
        for timeout in (-1, 999, 1_800_001):
            assert (
                refusal(version=version, session_timeout_ms=timeout) == code.INVALID_SESSION_TIMEOUT
            )
    assert refusal(protocols=()) == refusal(protocol_type="") == code.INCONSISTENT_GROUP_PROTOCOL
    assert group.describe()["group_state"] == "Empty"
    a = group.start("a")
    assert refusal(protocols=["sticky"]) == code.INCONSISTENT_GROUP_PROTOCOL
    assert refusal(protocol_type="connect", version=2) == code.INCONSISTENT_GROUP_PROTOCOL
    assert a.heartbeat() == NONE


@scene
def rejoining(group):
    a = group.start("a")
    b = group.add(a, "b")
    assert b.join()["generation_id"] == 2  # An unchanged follower starts no rebalance.
    assert a.heartbeat() == NONE

    a.begin_join()  # The leader does.
    group.await_state("PreparingRebalance", 2)
    assert b.join()["generation_id"] == a.end_join()["generation_id"] == 3
    assert a.join()["generation_id"] == 3  # Unless it has merely lost that answer.
    a.sync(a, b)

    b.offer(["range"], subscription(group.topic, "another"))
    b.begin_join()
    group.await_state("PreparingRebalance", 2)
    assert a.join()["generation_id"] == b.end_join()["generation_id"] == 4
    group.describe()
    a.leave()
    group.describe()


@scene
def voting(group):
    a = group.start("a", protocols=["range", "sticky"])
    b = Member(group, "b", protocols=["mine", "sticky", "range"])
    c = Member(group, "c", protocols=["sticky", "range"])
    b.begin_join()
    c.begin_join()
    group.await_state("PreparingRebalance", 3)
    assert a.join()["protocol_name"] == b.end_join()["protocol_name"] == "sticky"


@scene
def leader_leaves_before_assigning(group):
    a = group.start("a")
    b = Member(group, "b")
    b.begin_join()
    group.await_state("PreparingRebalance", 2)
    a.join()
    b.end_join()
    b.begin_sync()
    a.leave()
    assert b.end_sync()["error_code"] == code.REBALANCE_IN_PROGRESS
    group.describe()
    assert b.join()["leader"] == b.id


@scene
def pending_member_holds_up_a_rebalance(group):
    a = group.start("a")
    b = Member(group, "b")
    assert b.try_join()["error_code"] == code.MEMBER_ID_REQUIRED
    assert (a.heartbeat(), b.heartbeat()) == (NONE, code.UNKNOWN_MEMBER_ID)
    a.begin_join()
    group.await_state("PreparingRebalance", 1)
    assert b.leave() == NONE
    assert a.end_join()["generation_id"] == 2


@scene
def session_expires(group):
    a = group.start("a")
    b = group.add(a, "b", session_timeout_ms=SHORT_MS)
    group.await_state("PreparingRebalance", 1)
    assert (a.heartbeat(), b.heartbeat()) == (code.REBALANCE_IN_PROGRESS, code.UNKNOWN_MEMBER_ID)
    assert len(a.join()["members"]) == 1


@scene
def static_session_expires(group):
    a = group.start("a", instance="one", session_timeout_ms=SHORT_MS)
    group.await_state("Empty", 0)
    assert a.heartbeat() == code.UNKNOWN_MEMBER_ID


@scene
def rebalance_timeout_drops_a_dynamic_member(group):
    a = group.start("a", rebalance_timeout_ms=SHORT_MS)
    b = Member(group, "b", rebalance_timeout_ms=SHORT_MS)
    assert len(b.join()["members"]) == 1
    assert a.heartbeat() == code.UNKNOWN_MEMBER_ID
    group.await_state("Empty", 0)  # And so is one that sends no SyncGroup.


@scene
def rebalance_timeout_keeps_a_static_member(group):
    a = group.start("a", instance="one", rebalance_timeout_ms=SHORT_MS)
    b = Member(group, "b", rebalance_timeout_ms=SHORT_MS)
    joined = b.join()
    assert (joined["leader"], len(joined["members"])) == (b.id, 2)
    assert a.heartbeat() == code.ILLEGAL_GENERATION


@scene
def static_members_return_and_fence(group):
    a = group.start("a", instance="one")
    b = group.add(a, "b", instance="two")
    for former, version in ((b, 9), (a, 9), (a, 5)):
        member = Member(group, former.name, instance=former.instance, version=version)
        joined = member.join()
        assert joined["generation_id"] == 2
        assert joined.get("skip_assignment", False) == (former is a and version == 9)
        assert member.sync()["assignment"] == former.name.encode()
        assert former.standing() == (code.FENCED_INSTANCE_ID, code.FENCED_INSTANCE_ID)
        assert former.sync()["error_code"] == code.FENCED_INSTANCE_ID
        assert former.try_join()["error_code"] == former.leave() == code.FENCED_INSTANCE_ID
    assert group.describe()["group_state"] == "Stable"


@scene
def static_member_is_fenced_while_it_waits(group):
    a = group.start("a")
    first, second, third = (Member(group, "b", instance="two") for _ in range(3))
    first.begin_join()
    group.await_state("PreparingRebalance", 2)
    second.begin_join()
    assert first.end_join()["error_code"] == code.FENCED_INSTANCE_ID
    a.join()
    second.end_join()
    second.begin_sync()
    third.begin_join()
    assert second.end_sync()["error_code"] == code.FENCED_INSTANCE_ID
    assert a.join()["generation_id"] == third.end_join()["generation_id"] == 3


@scene
def static_member_returns_with_another_protocol(group):
    group.start("a", instance="one", protocols=["range", "sticky"])
    joined = Member(group, "a", instance="one", protocols=["sticky"]).join()
    assert (joined["generation_id"], joined["protocol_name"]) == (2, "sticky")


@scene
def administrator_removes_static_members(group):
    group.add(group.start("a", instance="one"), "b", instance="two")
    members = [{"group_instance_id": name} for name in ("one", "nobody", "two")]
    response = group.call("LeaveGroup", 5, group_id=group.name, members=members)
    assert [m["error_code"] for m in response["members"]] == [NONE, code.UNKNOWN_MEMBER_ID, NONE]
    group.await_state("Empty", 0)


@scene
def offsets(group):
    assert group.commit(1, 3) == group.commit(1, -1) == code.UNKNOWN_TOPIC_OR_PARTITION
    assert group.commit(1, topic="no-such-topic") == code.UNKNOWN_TOPIC_OR_PARTITION
    assert group.describe()["group_state"] == "Dead"
    assert group.commit(2**63 - 1, 0, metadata="x" * 4096) == NONE
    assert group.commit(1, 0, metadata="x" * 4097) == code.OFFSET_METADATA_TOO_LARGE
    assert group.commit(-5, 1, metadata=None) == group.commit(7, 2, metadata="é\0€") == NONE
    assert group.offsets() == {0: 2**63 - 1, 1: -5, 2: 7}
    absent = [{"name": name, "partition_indexes": [9]} for name in (group.topic, "no-such-topic")]
    assert set(group.fetch(absent).values()) == {(-1, "")}
    assert group.fetch([]) == {}
    assert group.describe()["group_state"] == "Empty"
    assert group.listing()[0]["protocol_type"] == ""


@scene
def deletion(group):
    a = group.start("a")
    assert a.commit(1) == a.commit(2, partition=1) == a.commit(3, partition=2) == NONE
    assert group.delete() == code.NON_EMPTY_GROUP
    assert group.delete_offset(0) == code.GROUP_SUBSCRIBED_TO_TOPIC
    assert group.delete_offset(9) == code.UNKNOWN_TOPIC_OR_PARTITION
    a.offer(["range"], subscription("another"))
    a.join()
    a.sync(a)
    assert group.delete_offset(0) == group.delete_offset(0) == NONE
    a.leave()
    assert group.delete_offset(1) == NONE
    assert group.offsets() == {2: 3}
    assert (group.delete(), group.delete()) == (NONE, code.GROUP_ID_NOT_FOUND)
    assert group.offsets() == {}
    assert group.start("b").generation == 1


@scene
def deleting_offsets_of_other_kinds_of_group(group):
    assert group.start("a", protocol_type="connect").commit(1) == NONE
    assert group.delete_offset() == code.NON_EMPTY_GROUP


@scene
def listing(group):
    group.start("a")
    for states in ([], ["Stable"], ["stable", "nonsense"]):
        assert group.listing(states_filter=states)
    assert group.listing(types_filter=["Classic"])
    assert not group.listing(states_filter=["Empty"])
    assert not group.listing(types_filter=["consumer"])
    group.call("DescribeGroups", 5, groups=[group.name], include_authorized_operations=True)


@scene
def every_version(group):
    for version in range(10):
        member = Member(group, f"v{version}", version=version)
        assert member.join()["error_code"] == NONE
        assert member.sync(member, version=min(version, 5))["assignment"] == member.name.encode()
        assert member.heartbeat(min(version, 4)) == NONE
        assert member.commit(version, version=min(max(version, 2), 8), metadata="m") == NONE
        asked = [{"name": group.topic, "partition_indexes": [0, 1]}]
        assert group.fetch(asked, min(max(version, 1), 8))[group.topic, 0] == (version, "m")
        assert group.describe(min(version, 5))["group_state"] == "Stable"
        assert group.listing(min(version, 5))
        assert member.leave(min(version, 5)) == NONE
        assert group.delete(min(version, 2)) == NONE


@pytest.mark.parametrize("play", SCENES, ids=lambda play: play.__name__)
def test_answers_are_kafkas(compare, play):
    compare(play)


@pytest.mark.parametrize("version", [3, 4], ids=["3.9", "4"])
def test_java_consumers_rebalance_cooperatively_and_return_as_static_members(
    kt_broker, topic, group, version
):
    kt_broker.create_topic(topic, 4)
    tour = kt_broker.java("GroupTour", kt_broker.bootstrap, topic, group, version=version)
    assert tour.lines == [
        "a alone: a owns 4, gave up 0",
        "b joined: a owns 2, gave up 2; b owns 2, gave up 0",
        "b restarted: same partitions true, same generation true",
        "b started twice: FencedInstanceIdException",
        "b removed: a owns 4, gave up 2",
        "records: 160 read, 160 distinct",
    ]
