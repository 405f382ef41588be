"""kt-broker's topics: their names and limits, and what a restart keeps of them."""

import os
import shutil

import pytest

from ktdev.errors import DevError
from support.wire import Client, batch

RECORD = batch([b"record"])


def call(broker, api, version, **fields):
    with Client(broker.bootstrap, timeout=120) as client:
        return client.call(api, version, **fields)


def create(broker, name, partitions=1, replicas=1):
    wanted = {"name": name, "num_partitions": partitions, "replication_factor": replicas}
    return call(broker, "CreateTopics", 7, topics=[wanted])["topics"][0]


def delete(broker, name):
    return call(broker, "DeleteTopics", 5, topic_names=[name])["responses"][0]["error_code"]


def topics_of(broker):
    topics = call(broker, "Metadata", 12, topics=None)["topics"]
    return {topic["name"]: (topic["topic_id"], len(topic["partitions"])) for topic in topics}


def append(broker, name):
    """Returns the offset that a new record gets."""
    with Client(broker.bootstrap) as client:
        answer = client.produce(name, RECORD)
    assert answer["error_code"] == 0
    return answer["base_offset"]


def test_names_cannot_leave_the_folder(own_broker, tmp_path):
    broker = own_broker()
    before = set(tmp_path.rglob("*"))
    with Client(broker.bootstrap) as client:
        for name in ("", ".", "..", "../out", f"{tmp_path}/out", "a b", "a\nb", "é", "n" * 250):
            assert create(broker, name)["error_code"] == 17
            (found,) = client.call("Metadata", 12, topics=[{"name": name}])["topics"]
            assert found["error_code"] == 17
            assert client.produce(name, RECORD)["error_code"] in (3, 17)
            assert delete(broker, name) == 3
    assert topics_of(broker) == {}
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["n" * 249, "kt.topics", "...", "a-delete"], ids=lambda n: n[:9])
def test_a_deleted_topic_leaves_nothing_to_its_namesake(own_broker, name):
    broker = own_broker()
    broker.create_topic(name)
    assert [append(broker, name), append(broker, name)] == [0, 1]
    assert delete(broker, name) == 0
    broker.create_topic(name)
    assert append(broker, name) == 0
    broker.restart(kill=True)
    assert append(broker, name) == 1


def test_replication_gets_kafkas_error_and_points_to_kafka(own_broker):
    broker = own_broker({"default.replication.factor": 3})
    for replicas in (2, -1):
        refusal = create(broker, "copies", replicas=replicas)
        assert refusal["error_code"] == 38
        assert "Apache Kafka" in refusal["error_message"]
    assert topics_of(broker) == {}


def test_the_switches_and_the_limit_on_partitions(own_broker):
    off = {"auto.create.topics.enable": "false", "delete.topic.enable": "false"}
    broker = own_broker(off | {"kt.max.partitions": 5})
    assert call(broker, "Metadata", 12, topics=[{"name": "a"}])["topics"][0]["error_code"] == 3
    assert create(broker, "a", 4)["error_code"] == 0
    assert "kt.max.partitions" in create(broker, "b", 2)["error_message"]
    assert delete(broker, "a") == 73
    assert list(topics_of(broker)) == ["a"]


def test_answered_changes_survive_a_kill(own_broker):
    broker = own_broker()
    kept = create(broker, "kept", 2)["topic_id"]
    broker.create_topic("gone")
    append(broker, "gone")
    call(broker, "CreatePartitions", 3, topics=[{"name": "kept", "count": 5, "assignments": None}])
    assert delete(broker, "gone") == 0
    cluster = call(broker, "Metadata", 12)["cluster_id"]
    broker.restart(kill=True)
    assert topics_of(broker) == {"kept": (kept, 5)}
    assert call(broker, "Metadata", 12)["cluster_id"] == cluster
    assert not (broker.data / "gone-0").exists()


def test_of_racing_creations_one_wins(kt_broker, topic):
    wanted = [{"name": topic, "num_partitions": 1, "replication_factor": 1}]
    clients = [Client(kt_broker.bootstrap) for _ in range(8)]
    for client in clients:
        client.send("CreateTopics", 7, topics=wanted)
    codes = []
    for client in clients:
        with client:
            codes.append(client.receive()["topics"][0]["error_code"])
    assert sorted(codes) == [0] + [36] * 7


def test_a_lost_or_damaged_catalog_stops_the_start_and_costs_no_record(own_broker):
    broker = own_broker()
    append(broker, broker.create_topic("orders"))
    broker.stop()
    catalog = broker.data / "kt.topics"
    good = catalog.read_bytes()
    catalog.write_bytes(good.replace(b"orders", b"ordern"))
    with pytest.raises(DevError, match=r"kt\.topics"):
        broker.start()
    catalog.unlink()
    with pytest.raises(DevError, match="restore that file"):
        broker.start()
    catalog.write_bytes(good)
    broker.start()
    assert append(broker, "orders") == 1


def test_a_folder_of_no_topic_is_set_aside(own_broker):
    broker = own_broker()
    append(broker, broker.create_topic("old"))
    shutil.copytree(broker.data / "old-0", broker.data / "new-0")
    assert append(broker, broker.create_topic("new")) == 0
    (aside,) = broker.data.glob("new-0.*.stray")
    assert b"record" in next(aside.glob("*.log")).read_bytes()
    assert aside.name in broker.log


def test_ten_thousand_partitions_fit_a_small_limit_on_descriptors(own_broker):
    count, limit = 10_000, 512
    broker = own_broker({"kt.sync": "never"})
    broker.create_topic("wide", count)
    everywhere = [{"index": index, "records": RECORD} for index in range(count)]
    wanted = [{"partition": index, "partition_max_bytes": 1000} for index in range(count)]

    def restart():
        broker.kill()
        broker.start(["prlimit", f"--nofile={limit}"])

    restart()
    data = [{"name": "wide", "partition_data": everywhere}]
    (written,) = call(broker, "Produce", 9, acks=-1, topic_data=data)["responses"]
    assert [answer["error_code"] for answer in written["partition_responses"]] == [0] * count
    restart()
    (read,) = call(broker, "Fetch", 12, topics=[{"topic": "wide", "partitions": wanted}])[
        "responses"
    ]
    assert [b"record" in answer["records"] for answer in read["partitions"]] == [True] * count
    assert len(os.listdir(f"/proc/{broker.pid}/fd")) < limit
    broker.kill()
