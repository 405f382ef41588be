"""Consumer groups with known commits and assignments, for kt-groups to look at."""

import struct
from contextlib import contextmanager
from functools import partial

from ktdev.wait import wait_until
from support.commands import run
from support.groups import NONE, Group, Member
from support.wire import Client


def groups_on(cluster):
    return partial(run, "kt-groups", "--bootstrap-server", cluster.bootstrap)


def assignment(topic, *partitions):
    """Returns a consumer's share in SyncGroup."""
    name = struct.pack(">hih", 0, 1, len(topic)) + topic.encode()
    return name + struct.pack(f">i{len(partitions)}ii", len(partitions), *partitions, -1)


def coordinator_of(cluster, name):
    """Returns the id and address of the group's coordinator, once there is one."""
    with Client(cluster.bootstrap) as client:
        find = partial(client.call, "FindCoordinator", 2, key=name, key_type=0)
        wait_until(lambda: find()["error_code"] == NONE, "a coordinator")
        found = find()
    return found["node_id"], f"{found['host']}:{found['port']}"


def committed(cluster, name, offsets):
    """Makes a group without members from {(topic, partition): offset}."""
    with Group(coordinator_of(cluster, name)[1], name, None) as group:
        for (topic, partition), offset in offsets.items():
            commit = partial(group.commit, offset, partition, topic=topic)
            wait_until(lambda commit=commit: commit() == NONE, "the commit")


@contextmanager
def active(cluster, name, topic, shares):
    """Yields a Stable group. `shares` gives each member's partitions; the first is static."""
    with Group(coordinator_of(cluster, name)[1], name, topic) as group:
        first, *others = shares
        leader = Member(group, first, instance="fixed", session_timeout_ms=300_000)
        assert leader.join()["error_code"] == NONE
        members = [leader, *(Member(group, other, session_timeout_ms=300_000) for other in others)]
        for member in members[1:]:
            member.begin_join()
        if others:
            group.await_state("PreparingRebalance", len(members))
            leader.begin_join()
            assert all(member.end_join()["error_code"] == NONE for member in members)
        plan = [
            {"member_id": m.id, "assignment": assignment(topic, *shares[m.name])} for m in members
        ]
        assert leader.sync(assignments=plan)["error_code"] == NONE
        assert all(member.sync()["error_code"] == NONE for member in members[1:])
        yield group
