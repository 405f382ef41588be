"""Members of a consumer group, driven one request at a time, with a record of every answer."""

import re
import struct
from contextlib import ExitStack

from ktdev.wait import wait_until
from support.wire import Client

NONE = 0
UNKNOWN_TOPIC_OR_PARTITION = 3
OFFSET_METADATA_TOO_LARGE = 12
ILLEGAL_GENERATION = 22
INCONSISTENT_GROUP_PROTOCOL = 23
INVALID_GROUP_ID = 24
UNKNOWN_MEMBER_ID = 25
INVALID_SESSION_TIMEOUT = 26
REBALANCE_IN_PROGRESS = 27
UNSUPPORTED_VERSION = 35
POLICY_VIOLATION = 44
NON_EMPTY_GROUP = 68
GROUP_ID_NOT_FOUND = 69
MEMBER_ID_REQUIRED = 79
GROUP_MAX_SIZE_REACHED = 81
FENCED_INSTANCE_ID = 82
GROUP_SUBSCRIBED_TO_TOPIC = 86

_MEMBER_ID = re.compile(r"(.*)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def subscription(*topics):
    """Returns a consumer's metadata in JoinGroup."""
    names = b"".join(struct.pack(">h", len(name)) + name.encode() for name in topics)
    return struct.pack(">hi", 0, len(topics)) + names + struct.pack(">i", -1)


class Group(ExitStack):
    """One group as its administrator sees it. Closing it closes every member's connection.

    `answers` holds all responses, with what brokers may choose freely made the same: member ids are
    numbered as they first appear, and lists are sorted.
    """

    def __init__(self, bootstrap, name, topic):
        super().__init__()
        self.bootstrap, self.name, self.topic = bootstrap, name, topic
        self.answers = []
        self._aliases = {}
        self.client = self.connect("admin")

    def connect(self, client_id):
        return self.enter_context(Client(self.bootstrap, client_id=client_id))

    def record(self, api, response):
        self.answers.append((api, self._comparable(response)))
        return response

    def call(self, api, version, **fields):
        return self.record(api, self.client.call(api, version, **fields))

    def describe(self, version=5):
        return self.call("DescribeGroups", version, groups=[self.name])["groups"][0]

    def await_state(self, state, members):
        """Waits for a state and a number of members, and records only the last answer."""

        def reached():
            (seen,) = self.client.call("DescribeGroups", 5, groups=[self.name])["groups"]
            return (seen["group_state"], len(seen["members"])) == (state, members)

        wait_until(reached, f"the group to be {state} with {members} members")
        return self.describe()

    def listing(self, version=5, **filters):
        """This group's entry in ListGroups, as a list of one or none."""
        response = self.client.call("ListGroups", version, **filters)
        response["groups"] = [g for g in response["groups"] if g["group_id"] == self.name]
        return self.record("ListGroups", response)["groups"]

    def commit(self, offset, partition=0, *, version=8, metadata="", topic=None, **fields):
        """Commits without being a member, unless `fields` name one. Returns the error code."""
        entry = {"partition_index": partition, "committed_offset": offset}
        entry |= {"committed_metadata": metadata, "committed_leader_epoch": 0}
        topics = [{"name": topic or self.topic, "partitions": [entry]}]
        response = self.call("OffsetCommit", version, group_id=self.name, topics=topics, **fields)
        return response["topics"][0]["partitions"][0]["error_code"]

    def fetch(self, topics=None, version=8):
        """Returns {(topic, partition): (offset, metadata)}; of every topic if none is given."""
        asked = {"group_id": self.name, "topics": topics}
        response = self.call("OffsetFetch", version, **asked, groups=[asked])
        answer = response["groups"][0] if version >= 8 else response
        assert not answer.get("error_code")
        return {
            (topic["name"], p["partition_index"]): (p["committed_offset"], p["metadata"])
            for topic in answer["topics"]
            for p in topic["partitions"]
        }

    def offsets(self):
        """Returns {partition: offset} in the group's topic."""
        return {p: offset for (t, p), (offset, _) in self.fetch().items() if t == self.topic}

    def delete(self, version=2):
        response = self.call("DeleteGroups", version, groups_names=[self.name])
        return response["results"][0]["error_code"]

    def delete_offset(self, partition=0):
        topics = [{"name": self.topic, "partitions": [{"partition_index": partition}]}]
        response = self.call("OffsetDelete", 0, group_id=self.name, topics=topics)
        return response["error_code"] or response["topics"][0]["partitions"][0]["error_code"]

    def start(self, name, **options):
        """Returns the only member of a Stable group."""
        member = Member(self, name, **options)
        assert member.join()["error_code"] == NONE
        assert member.sync(member)["error_code"] == NONE
        return member

    def add(self, leader, name, **options):
        """Returns a second member, once the group is Stable again."""
        member = Member(self, name, **options)
        member.begin_join()
        self.await_state("PreparingRebalance", 2)
        assert (leader.join()["error_code"], member.end_join()["error_code"]) == (NONE, NONE)
        assert leader.sync(leader, member)["error_code"] == member.sync()["error_code"] == NONE
        return member

    def _comparable(self, value):
        if isinstance(value, dict):
            return {name: self._comparable(item) for name, item in value.items()}
        if isinstance(value, list):
            return sorted(map(self._comparable, value), key=repr)
        if isinstance(value, str) and (parts := _MEMBER_ID.fullmatch(value)):
            ids = self._aliases.setdefault(parts[1], {})
            return f"{parts[1]}#{ids.setdefault(value, len(ids))}"
        return value


class Member:
    """A member with its own connection. `settings` are fields of its JoinGroup requests."""

    def __init__(self, group, name, *, version=9, instance=None, protocols=("range",), **settings):
        self.group, self.name, self.version, self.instance = group, name, version, instance
        self.client = group.connect(name)
        self.id, self.generation = "", -1
        self.settings = {
            "session_timeout_ms": 60_000,
            "rebalance_timeout_ms": 60_000,
            "protocol_type": "consumer",
        } | settings
        self.offer(protocols, subscription(group.topic))

    def offer(self, protocols, metadata):
        self.settings["protocols"] = [{"name": name, "metadata": metadata} for name in protocols]

    def send_join(self):
        self.client.send("JoinGroup", self.version, self._identity() | self.settings)

    def end_join(self):
        response = self.group.record("JoinGroup", self.client.receive())
        if response["error_code"] in (NONE, MEMBER_ID_REQUIRED):
            self.id, self.generation = response["member_id"], response["generation_id"]
        return response

    def try_join(self):
        """One request and its answer."""
        self.send_join()
        return self.end_join()

    def begin_join(self):
        """Gets an id first if it needs one. Follow with `end_join`."""
        if not self.id and not self.instance and self.version >= 4:
            assert self.try_join()["error_code"] == MEMBER_ID_REQUIRED
        self.send_join()

    def join(self):
        self.begin_join()
        return self.end_join()

    def begin_sync(self, *members, version=5, **fields):
        """Assigns to each of `members` its own name."""
        shares = [{"member_id": m.id, "assignment": m.name.encode()} for m in members]
        request = self._identity() | {"generation_id": self.generation, "assignments": shares}
        request |= {"protocol_type": self.settings["protocol_type"], "protocol_name": "range"}
        self.client.send("SyncGroup", version, request | fields)

    def end_sync(self):
        return self.group.record("SyncGroup", self.client.receive())

    def sync(self, *members, **fields):
        self.begin_sync(*members, **fields)
        return self.end_sync()

    def heartbeat(self, version=4, **fields):
        request = self._identity() | {"generation_id": self.generation} | fields
        return self.group.call("Heartbeat", version, **request)["error_code"]

    def commit(self, offset, **fields):
        request = {"member_id": self.id, "group_instance_id": self.instance}
        request["generation_id_or_member_epoch"] = self.generation
        return self.group.commit(offset, **request | fields)

    def leave(self, version=5):
        members = [{"member_id": self.id, "group_instance_id": self.instance}]
        response = self.group.call(
            "LeaveGroup", version, group_id=self.group.name, member_id=self.id, members=members
        )
        return response["error_code"] or response.get("members", [response])[0]["error_code"]

    def standing(self):
        """The error codes of a Heartbeat and an OffsetCommit."""
        return self.heartbeat(), self.commit(1)

    def _identity(self):
        return {
            "group_id": self.group.name,
            "member_id": self.id,
            "group_instance_id": self.instance,
        }
