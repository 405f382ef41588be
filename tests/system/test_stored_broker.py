"""kt-broker serves all that is in the data folders that the first release wrote."""

import json
import re
import shutil

import pytest

from support import wait_until
from support.batches import CODECS, batch, parse_batches
from support.broker import KtBroker
from support.events import records
from support.groups import Group, Member, subscription
from support.partition import Partition, sequenced
from support.samples import FUTURE_MS, PRICES, SAMPLES, TOPICS, order
from support.wire import Client

SAMPLE = SAMPLES / "broker-1"
IDS = json.loads((SAMPLE / "ids.json").read_text())
TOPIC_CONFIG = 1
OUT_OF_ORDER_SEQUENCE_NUMBER = 45

pytestmark = pytest.mark.parametrize("ending", ["stopped", "killed"])


@pytest.fixture
def end(ending):
    """Of orders-0. The killed broker took one more batch after its last checkpoint."""
    return 12 if ending == "killed" else 10


@pytest.fixture
def opened(tmp_path, ending):
    shutil.copytree(SAMPLE / ending, tmp_path / "data")
    with KtBroker(tmp_path, {"log.cleaner.backoff.ms": 20}) as broker:
        yield broker
    # What the broker cannot read it often rebuilds, and only its log tells.
    assert not re.search("warning|error|unusable", broker.log, re.IGNORECASE), broker.log


@pytest.fixture
def client(opened):
    with Client(opened.bootstrap) as connection:
        yield connection


def offset_at(client, topic, timestamp):
    topics = [{"name": topic, "partitions": [{"timestamp": timestamp}]}]
    return client.call("ListOffsets", 7, topics=topics)["topics"][0]["partitions"][0]["offset"]


def test_ids_topics_and_configs(client):
    metadata = client.call("Metadata", 12, topics=None)
    assert metadata["cluster_id"] == IDS["cluster"]
    assert {each["name"]: str(each["topic_id"]) for each in metadata["topics"]} == IDS["topics"]
    found = {}
    for topic in metadata["topics"]:
        asked = {"resource_type": 2, "resource_name": topic["name"], "configuration_keys": None}
        configs = client.call("DescribeConfigs", 4, resources=[asked])["results"][0]["configs"]
        own = {c["name"]: c["value"] for c in configs if c["config_source"] == TOPIC_CONFIG}
        found[topic["name"]] = (len(topic["partitions"]), own)
    assert found == TOPICS


def test_records_of_every_codec(opened, client, end):
    stored = records(opened, "orders")
    assert [
        {name: each[name] for name in ("offset", "key", "value", "timestamp")}
        | {"headers": list(each["headers"].items())}
        for each in stored
        if each["partition"] == 0
    ] == [order(offset) | {"offset": offset} for offset in range(1, end)]
    assert [(r["partition"], r["value"]) for r in stored if r["partition"]] == [(1, b"alone")]
    batches = parse_batches(client.fetch("orders", 1)["records"])
    assert tuple(each["codec"] for each in batches[:5]) == CODECS


def test_starts_ends_and_indexes(client, end):
    assert [offset_at(client, "orders", which) for which in (-2, -1)] == [1, end]
    assert [offset_at(client, "emptied", which) for which in (-2, -1)] == [2, 2]
    for offset in range(1, end):
        assert offset_at(client, "orders", FUTURE_MS + offset) == offset
        first = parse_batches(client.fetch("orders", offset)["records"])[0]
        assert first["base_offset"] == offset - offset % 2


def test_compacted_records_and_a_tombstone(opened):
    found = {each["offset"]: (each["key"], each["value"]) for each in records(opened, "prices")}
    assert found == {offset: PRICES[offset] for offset in (2, 3, 4)}


def test_what_was_compacted_is_not_compacted_again(opened, ending):
    other = Partition(opened, "other", TOPICS["prices"][1])
    # Three passes over another topic show that the cleaner has had its turn at every partition.
    for offset in range(5):
        other.write([{"key": "k", "value": "v"}])
        wait_until(lambda newest=offset: min(other.values()) >= newest - 1, "compaction")
    state = "prices-0/compaction.state"
    # The copy kept the sample's time, and a pass would have replaced the file.
    assert (opened.data / state).stat().st_mtime == (SAMPLE / ending / state).stat().st_mtime


def test_producers_are_remembered(client, end):
    def send(topic, sequence):
        answer = client.produce(topic, batch(["a", "b"], **sequenced(sequence, IDS["producer"])))
        return answer["error_code"], answer["base_offset"]

    for topic, next_one in (("orders", end), ("emptied", 2)):
        for retried in range(max(next_one - 10, 0), next_one, 2):
            assert send(topic, retried) == (0, retried)
        assert send(topic, next_one + 2)[0] == OUT_OF_ORDER_SEQUENCE_NUMBER
        assert send(topic, next_one) == (0, next_one)
    assert client.call("InitProducerId", 4, transactional_id=None)["producer_id"] > IDS["producer"]


def test_groups_offsets_and_members(opened, client, ending):
    listed = client.call("ListGroups", 4)["groups"]
    states = {each["group_id"]: each["group_state"] for each in listed}
    assert states == {"billing": "Empty", "live": "Stable"}
    with Group(opened.bootstrap, "billing", "orders") as group:
        latest = 11 if ending == "killed" else 4
        assert group.fetch() == {("orders", 0): (latest, "note"), ("orders", 1): (1, "")}
    with Group(opened.bootstrap, "live", "prices") as group:
        assert group.offsets() == {0: 3}
        described = group.describe()
        assert (described["protocol_type"], described["protocol_data"]) == ("consumer", "range")
        assert described["members"] == [
            {
                "member_id": IDS["member"],
                "group_instance_id": "one",
                "client_id": "reader",
                "client_host": "/127.0.0.1",
                "member_metadata": subscription("prices"),
                "member_assignment": b"reader",
            }
        ]
        member = Member(group, "reader", instance="one")
        member.id, member.generation = IDS["member"], 1
        assert member.standing() == (0, 0)
