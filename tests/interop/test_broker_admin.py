"""The same admin requests go to Apache Kafka and to kt-broker, and the answers must agree."""

import uuid

import pytest

from ktdev.wait import wait_until
from support import unique_name
from support.wire import NO_ID, Client

TOPIC, BROKER = 2, 4
SET, DELETE, APPEND, SUBTRACT = range(4)
UNKNOWN_ID = uuid.UUID(int=0x1234)


def comparable(value):
    """Drops what rightly differs between two brokers: wording, random ids and the order of sets."""
    if isinstance(value, uuid.UUID):
        return value if value in (NO_ID, UNKNOWN_ID) else "an id"
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items() if key != "error_message"}
    if isinstance(value, list):
        return sorted((comparable(item) for item in value if not is_dynamic(item)), key=repr)
    return value


def is_dynamic(item):
    """Kafka 4 makes this config a dynamic default of the cluster, and kt-broker has none."""
    return isinstance(item, dict) and item.get("name") == "min.insync.replicas"


class Pair:
    """Connections to both brokers."""

    def __init__(self, kafka, ours):
        self.kafka, self.ours = kafka, ours

    def agree(self, api, version, part, **fields):
        """Sends one request to both, compares that part of the answers, and returns ours."""
        theirs = self.kafka.call(api, version, **fields)[part]
        ours = self.ours.call(api, version, **fields)[part]
        assert comparable(ours) == comparable(theirs)
        return ours

    def converge(self, api, version, part, **fields):
        """The same for a read after a change, which Kafka applies some time after answering."""
        ours = self.ours.call(api, version, **fields)[part]

        def theirs():
            return comparable(self.kafka.call(api, version, **fields)[part])

        try:
            wait_until(lambda: theirs() == comparable(ours), timeout=15)
        except TimeoutError:
            assert comparable(ours) == theirs()
        return ours

    def create(self, name, partitions=1, config=None):
        wanted = new_topic(name, num_partitions=partitions, configs=configs(config or {}))
        assert codes(self.change("CreateTopics", 4, "topics", topics=[wanted])) == [0]
        self.describe(name)

    def change(self, api, version, part, **fields):
        return self.agree(api, version, part, timeout_ms=30_000, **fields)

    def describe(self, name, version=12):
        asked = {"topics": [{"name": name}], "allow_auto_topic_creation": False}
        return self.converge("Metadata", version, "topics", **asked)[0]

    def overrides(self, name):
        (result,) = self.converge("DescribeConfigs", 4, "results", resources=[resource(name)])
        return {c["name"]: c["value"] for c in result["configs"] if c["config_source"] == 1}


@pytest.fixture
def both(kafka4, kt_broker):
    with Client(kafka4.bootstrap) as kafka, Client(kt_broker.bootstrap) as ours:
        yield Pair(kafka, ours)


def new_topic(name, **fields):
    return {"name": name, "num_partitions": 1, "replication_factor": 1} | fields


def configs(values):
    return [{"name": name, "value": value} for name, value in values.items()]


def resource(name, kind=TOPIC, **fields):
    return {"resource_type": kind, "resource_name": name} | (fields or {"configuration_keys": None})


def assigned(*pairs):
    assignments = [{"partition_index": index, "broker_ids": ids} for index, ids in pairs]
    return {"num_partitions": -1, "replication_factor": -1, "assignments": assignments}


def codes(results):
    return [result["error_code"] for result in results]


CREATIONS = {
    "defaults": ({"num_partitions": -1, "replication_factor": -1}, 0),
    "no partitions": ({"num_partitions": 0}, 37),
    "negative partitions": ({"num_partitions": -2}, 37),
    "no replicas": ({"replication_factor": 0}, 38),
    "two replicas": ({"replication_factor": 2}, 38),
    "neither": ({"num_partitions": 0, "replication_factor": 0}, 38),
    "assigned": (assigned((0, [1]), (1, [1])), 0),
    "assigned and counted": (assigned((0, [1])) | {"num_partitions": 1}, 42),
    "assigned elsewhere": (assigned((0, [7])), 39),
    "assigned twice": (assigned((0, [1]), (0, [1])), 39),
    "assigned with a gap": (assigned((0, [1]), (2, [1])), 39),
    "assigned to nobody": (assigned((0, [])), 39),
    "empty name": ({"name": ""}, 17),
    "dots": ({"name": ".."}, 17),
    "slash": ({"name": "../a"}, 17),
    "long name": ({"name": "n" * 250}, 17),
    "metadata log": ({"name": "__cluster_metadata"}, 42),
}


@pytest.mark.parametrize("case", CREATIONS)
def test_create_topics(both, topic, case):
    fields, code = CREATIONS[case]
    assert codes(both.change("CreateTopics", 7, "topics", topics=[new_topic(topic) | fields])) == [
        code
    ]


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ({"cleanup.policy": "compact,delete", "retention.ms": "-1"}, 0),
        ({"retention.ms": "5000", "message.timestamp.type": "LogAppendTime"}, 0),
        ({"min.cleanable.dirty.ratio": "0.25", "preallocate": "true"}, 0),
        ({"cleanup.policy": "shred"}, 40),
        ({"retention.ms": "soon"}, 40),
        ({"retention.ms": "-2"}, 40),
        ({"retention.ms": None}, 40),
        ({"retention.mss": "1"}, 40),
        ({"segment.bytes": "1"}, 40),
        ({"max.message.bytes": "2147483648"}, 40),
        ({"min.cleanable.dirty.ratio": "1.5"}, 40),
        ({"min.cleanable.dirty.ratio": "-1"}, 40),
        ({"compression.type": "brotli"}, 40),
        ({"compression.gzip.level": "0"}, 40),
        ({"compression.gzip.level": "10"}, 40),
        ({"compression.lz4.level": "18"}, 40),
        ({"compression.zstd.level": "23"}, 40),
        ({"min.compaction.lag.ms": "9", "max.compaction.lag.ms": "8"}, 40),
        ({"remote.storage.enable": "true"}, 40),
    ],
    ids=str,
)
def test_configs_of_a_new_topic(both, topic, config, code):
    topics = [new_topic(topic, configs=configs(config))]
    answer = both.change("CreateTopics", 7, "topics", topics=topics, validate_only=True)
    assert codes(answer) == [code]
    assert both.describe(topic)["error_code"] == 3


def test_names_that_are_taken(both, topic):
    both.create(f"{topic}.a")
    names = [f"{topic}.a", f"{topic}_a", f"{topic}-twice", f"{topic}-twice", f"{topic}-new"]
    answer = both.change("CreateTopics", 7, "topics", topics=[new_topic(n) for n in names])
    assert codes(answer) == [36, 17, 42, 0]


def test_every_version_of_creating_growing_and_deleting(both):
    for create, grow, delete in zip(range(2, 8), (0, 1, 2, 3, 3, 3), range(1, 7), strict=True):
        name = unique_name("versions")
        both.change("CreateTopics", create, "topics", topics=[new_topic(name)])
        both.describe(name)
        more = [{"name": name, "count": 3, "assignments": None}]
        both.change("CreatePartitions", grow, "results", topics=more)
        assert len(both.describe(name)["partitions"]) == 3
        both.change(
            "DeleteTopics", delete, "responses", topic_names=[name], topics=[{"name": name}]
        )
        assert both.describe(name)["error_code"] == 3


def test_every_version_of_metadata(both, topic):
    both.create(topic, 2)
    for version in range(13):
        asked = [{"name": name} for name in (topic, topic, "a/b")]
        fields = {"topics": asked, "include_topic_authorized_operations": True}
        assert codes(both.agree("Metadata", version, "topics", **fields)) == [0, 17]
        everything = both.ours.call("Metadata", version, topics=None if version else [])
        assert topic in [found["name"] for found in everything["topics"]]
    assert both.agree("Metadata", 1, "topics", topics=[]) == []
    unknown = [{"name": None, "topic_id": UNKNOWN_ID}]
    assert codes(both.agree("Metadata", 12, "topics", topics=unknown)) == [100]


@pytest.mark.parametrize("version", [10, 11])
def test_metadata_takes_no_ids_before_version_12(both, version):
    asked = [{"name": None, "topic_id": UNKNOWN_ID}, {"name": "named"}]
    assert codes(both.agree("Metadata", version, "topics", topics=asked)) == [42, 42]


@pytest.mark.parametrize("version", [0, 3, 12])
def test_metadata_creates_a_topic_on_first_use(both, topic, version):
    (found,) = both.converge("Metadata", version, "topics", topics=[{"name": topic}])
    assert len(found["partitions"]) == 1


def test_ids_find_and_delete_a_topic_and_are_never_reused(both, topic):
    both.create(topic)
    answers = []
    for client in (both.kafka, both.ours):
        first = client.call("Metadata", 12, topics=[{"name": topic}])["topics"][0]["topic_id"]
        by_id = [{"name": None, "topic_id": first}]
        found = client.call("Metadata", 12, topics=by_id)["topics"]
        deleted = client.call("DeleteTopics", 6, topics=by_id, timeout_ms=30_000)["responses"]
        again = client.call("CreateTopics", 7, topics=[new_topic(topic)], timeout_ms=30_000)
        assert again["topics"][0]["topic_id"] not in (first, NO_ID)
        answers.append(comparable([found, deleted]))
    assert answers[0] == answers[1]


def test_deletions_that_are_refused(both, topic):
    both.create(topic)
    for asked, code in [
        ([{"name": f"{topic}-absent"}], 3),
        ([{"name": None, "topic_id": UNKNOWN_ID}], 100),
        ([{"name": None}], 42),
        ([{"name": topic, "topic_id": UNKNOWN_ID}], 42),
        ([{"name": topic}] * 2, 42),
    ]:
        assert codes(both.change("DeleteTopics", 6, "responses", topics=asked)) == [code]
    assert both.describe(topic)["error_code"] == 0


def test_growth_that_is_refused_or_only_checked(both, topic):
    both.create(topic, 2)

    def grow(count, replicas=None, name=topic, times=1, **fields):
        assignments = replicas and [{"broker_ids": ids} for ids in replicas]
        topics = [{"name": name, "count": count, "assignments": assignments}] * times
        return codes(both.change("CreatePartitions", 3, "results", topics=topics, **fields))

    assert grow(2) == grow(1) == grow(-1) == [37]
    assert grow(4, [[1]]) == grow(3, [[7]]) == grow(3, [[1, 1]]) == [39]
    assert grow(3, name=f"{topic}-absent") == [3]
    assert grow(3, times=2) == [42]
    assert grow(3, validate_only=True) == [0]
    assert len(both.describe(topic)["partitions"]) == 2
    assert grow(3, [[1]]) == [0]


@pytest.mark.parametrize("version", range(1, 5))
def test_describe_configs(both, topic, version):
    both.create(topic, config={"retention.ms": "5000", "cleanup.policy": "compact"})
    resources = [
        resource(topic),
        resource(f"{topic}-absent"),
        resource("a/b"),
        resource("7", BROKER),
        resource("seven", BROKER),
    ]
    fields = {"resources": resources, "include_synonyms": True}
    assert codes(both.converge("DescribeConfigs", version, "results", **fields)) == [
        0,
        3,
        17,
        42,
        42,
    ]
    some = [resource(topic, configuration_keys=["retention.ms", "nonsense"])]
    (result,) = both.agree("DescribeConfigs", version, "results", resources=some)
    assert [config["value"] for config in result["configs"]] == ["5000"]


@pytest.mark.parametrize("version", range(3))
def test_alter_configs_replaces_every_override(both, topic, version):
    both.create(topic, config={"retention.ms": "5000"})

    def alter(values, name=topic, **fields):
        resources = [resource(name, configs=configs(values))]
        return codes(
            both.agree("AlterConfigs", version, "responses", resources=resources, **fields)
        )

    assert alter({"segment.ms": "x"}) == alter({"nonsense": "1"}) == [40]
    assert alter({"segment.ms": None}) == [42]
    assert alter({"segment.ms": "1"}, name=f"{topic}-absent") == [3]
    twice = [resource(topic, configs=[])] * 2  # which Kafka 4.2 never answers
    assert codes(both.ours.call("AlterConfigs", version, resources=twice)["responses"]) == [42, 42]
    assert alter({"segment.ms": "1"}, validate_only=True) == [0]
    assert both.overrides(topic) == {"retention.ms": "5000"}
    assert alter({"segment.ms": "60000"}) == [0]
    assert both.overrides(topic) == {"segment.ms": "60000"}


@pytest.mark.parametrize("version", range(2))
def test_incremental_alter_configs(both, topic, version):
    both.create(topic, config={"retention.ms": " 5000 "})

    def alter(*changes):
        edits = [{"config_operation": op, "name": name, "value": v} for op, name, v in changes]
        resources = [resource(topic, configs=edits)]
        return codes(
            both.agree("IncrementalAlterConfigs", version, "responses", resources=resources)
        )

    assert alter((SET, "segment.ms", "60000"), (APPEND, "cleanup.policy", "compact")) == [0]
    after = {"retention.ms": "5000", "segment.ms": "60000", "cleanup.policy": "delete,compact"}
    assert both.overrides(topic) == after
    assert alter((DELETE, "retention.ms", None), (SET, "segment.ms", "x")) == [40]
    assert alter((APPEND, "retention.ms", "1")) == alter((SET, "nonsense", "1")) == [40]
    assert alter((SET, "segment.ms", "1"), (SET, "segment.ms", "2")) == [42]
    assert alter((SET, "segment.ms", None)) == [42]
    assert alter((DELETE, "nonsense", None)) == [0]
    assert both.overrides(topic) == after
    assert alter((DELETE, "retention.ms", None), (SUBTRACT, "cleanup.policy", "delete")) == [0]
    assert both.overrides(topic) == {"segment.ms": "60000", "cleanup.policy": "compact"}


def test_describe_cluster(both):
    for version in (0, 1):
        for flag in (False, True):
            fields = {"include_cluster_authorized_operations": flag}
            both.agree("DescribeCluster", version, "cluster_authorized_operations", **fields)
    assert both.agree("DescribeCluster", 1, "error_code", endpoint_type=2) == 114
    assert both.agree("DescribeCluster", 1, "error_code", endpoint_type=9) == 115


@pytest.mark.parametrize("version", range(1, 5))
def test_describe_log_dirs(both, topic, version):
    both.create(topic, 2)
    asked = [{"topic": topic, "partitions": [1, 5]}, {"topic": "absent", "partitions": [0]}]

    def described(client):
        return client.call("DescribeLogDirs", version, topics=asked)["results"][0]["topics"]

    wait_until(lambda: described(both.kafka))
    assert described(both.ours) == described(both.kafka)


def test_kafkas_own_tools_change_and_show_a_topic(kt_broker, topic):
    kt_broker.create_topic(topic, 2)
    kt_broker.tool("configs", "--topic", topic, "--alter", "--add-config", "retention.ms=5000")
    shown = kt_broker.tool("topics", "--describe", "--topic", topic).out
    assert "PartitionCount: 2" in shown
    assert "retention.ms=5000" in shown
