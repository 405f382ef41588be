"""kt-broker's partitions over time: retries across restarts, waiting readers, removing records."""

import random
import socket
import time

import pytest

from support import wait_until
from support.partition import Partition, sequenced
from support.wire import Client, batch, parse_records

OUT_OF_RANGE, UNKNOWN_TOPIC, TIMED_OUT, OUT_OF_ORDER = 1, 3, 7, 45
HOUR = 3_600_000
EAGER = {"log.retention.check.interval.ms": 20, "log.cleaner.backoff.ms": 20}

either_restart = pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill"])


def now():
    return time.time_ns() // 1_000_000


@either_restart
@pytest.mark.parametrize("size", [1, 5000], ids=["replayed", "from a snapshot"])
def test_retries_are_recognised_after_a_restart(own_broker, kill, size):
    log = Partition(own_broker(), "t")
    for sequence in range(7):
        assert log.write(["x" * size], **sequenced(sequence)) == (0, sequence)
        if sequence == 4:
            log.broker.restart()
    log.broker.restart(kill=kill)
    for sequence in range(2, 8):
        assert log.write(["x" * size], **sequenced(sequence)) == (0, sequence)
    assert log.write(["gap"], **sequenced(9)) == (OUT_OF_ORDER, -1)
    assert log.end == 8


@either_restart
def test_a_producer_outlives_its_deleted_records(own_broker, kill):
    log = Partition(own_broker(), "t")
    log.write(["a", "b"], **sequenced(0))
    assert log.delete_before(-1) == (0, 2)
    log.broker.restart(kill=kill)
    assert log.write(["a", "b"], **sequenced(0)) == (0, 0)
    assert (log.start, log.end) == (2, 2)


def test_a_damaged_snapshot_is_rebuilt_from_the_log(own_broker):
    log = Partition(own_broker(), "t")
    log.write(["x" * 20_000], **sequenced(0))
    log.broker.stop()
    snapshot = log.folder / "producer-state"
    snapshot.write_bytes(snapshot.read_bytes()[:-1])
    log.broker.start()
    assert "rebuilding it from the log" in log.broker.log
    assert log.write(["x" * 20_000], **sequenced(0)) == (0, 0)
    assert log.end == 1


def test_an_idle_producer_is_forgotten(own_broker):
    log = Partition(own_broker(EAGER | {"producer.id.expiration.ms": 1}), "t")
    log.write(["a"], **sequenced(0))
    wait_until(lambda: log.write(["b"], **sequenced(50)) == (0, 1))


def test_producer_ids_are_never_given_twice(own_broker):
    broker, ids = own_broker(), []
    for count in (1100, 2, 2):  # more than is reserved at a time
        with Client(broker.bootstrap) as client:
            for _ in range(count):
                ids.append(client.call("InitProducerId", 4, transactional_id=None)["producer_id"])
        broker.restart(kill=True)
    assert min(ids) >= 0
    assert len(set(ids)) == len(ids)


def test_one_request_cannot_have_much_decompressed(kt_broker, topic):
    log = Partition(kt_broker, topic)
    dense = batch([bytes(8 << 20)], codec="zstd")
    topics = [{"name": topic, "partition_data": [{"index": 0, "records": dense}] * 100}]
    with log.connect() as client:
        response = client.call("Produce", 9, acks=1, topic_data=topics)
        codes = [each["error_code"] for each in response["responses"][0]["partition_responses"]]
        assert codes == [0] * 32 + [TIMED_OUT] * 68
        assert client.produce(topic, dense)["base_offset"] == 32


def test_one_search_by_time_cannot_have_much_decompressed(kt_broker, topic):
    kt_broker.create_topic(topic, 36)
    dense = batch([bytes(8 << 20)], codec="zstd")
    with Client(kt_broker.bootstrap) as client:

        def search(indexes):
            partitions = [{"partition_index": index, "timestamp": 0} for index in indexes]
            response = client.call(
                "ListOffsets", 7, topics=[{"name": topic, "partitions": partitions}]
            )
            answers = response["topics"][0]["partitions"]
            return [(each["error_code"], each["offset"]) for each in answers]

        for index in range(36):
            assert client.produce(topic, dense, index, acks=1)["error_code"] == 0
        assert search(range(36)) == [(0, 0)] * 32 + [(TIMED_OUT, -1)] * 4
        assert search(range(32, 36)) == [(0, 0)] * 4


def poll(client, topic, **fields):
    """Starts a Fetch that would wait for longer than the client does."""
    topics = [{"topic": topic, "partitions": [{"partition_max_bytes": 1 << 24}]}]
    client.send("Fetch", 12, {"max_wait_ms": HOUR, "min_bytes": 1} | fields, topics=topics)


def polled(client):
    return client.receive()["responses"][0]["partitions"][0]


def test_a_long_poll_ends_when_there_is_enough(kt_broker, topic):
    log = Partition(kt_broker, topic)
    with log.connect() as eager, log.connect() as patient, log.connect() as gone:
        poll(eager, topic)
        poll(patient, topic, min_bytes=1000)
        poll(gone, topic)
        assert log.end == 0
        assert not eager.has_response()
        gone.close()
        log.write(["small"])
        assert [record["value"] for record in parse_records(polled(eager)["records"])] == [b"small"]
        assert not patient.has_response()
        log.write(["x" * 1000])
        assert len(parse_records(polled(patient)["records"])) == 2


def test_a_long_poll_ends_with_its_topic(kt_broker, topic):
    log = Partition(kt_broker, topic)
    with log.connect() as reader, log.connect() as admin:
        poll(reader, topic)
        admin.call("DeleteTopics", 4, topic_names=[topic], timeout_ms=30_000)
        assert polled(reader)["error_code"] == UNKNOWN_TOPIC


def test_a_slow_consumer_gets_records_that_are_deleted_meanwhile(own_broker):
    log = Partition(own_broker(EAGER | {"socket.send.buffer.bytes": 8192}), "t")
    log.write([random.Random(1).randbytes(600_000)])
    (segment,) = log.segments()
    stored = segment.read_bytes()
    with log.connect() as slow:
        slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        poll(slow, "t")
        assert slow.has_response(30)
        assert log.delete_before(1) == (0, 1)
        assert log.write(["others go on"]) == (0, 1)
        assert polled(slow)["records"] == stored
    wait_until(lambda: not list(log.folder.glob(segment.stem + ".*")))


def test_retention_by_time(own_broker):
    log = Partition(own_broker(EAGER), "t", {"retention.ms": 2 * HOUR, "segment.ms": 60_000})
    for age in (4, 3, 1, 0):
        log.write([f"{age} hours"], timestamp=now() - age * HOUR)
    wait_until(lambda: log.start == 2 and len(log.segments()) == 2)
    log.broker.restart(kill=True)
    assert log.values() == {2: b"1 hours", 3: b"0 hours"}
    with log.connect() as client:
        assert client.fetch("t", 1)["error_code"] == OUT_OF_RANGE


def test_retention_of_everything_keeps_the_next_offset(own_broker):
    log = Partition(own_broker(EAGER), "t", {"retention.ms": HOUR})
    log.write(["a", "b"], timestamp=now() - 2 * HOUR)
    first = log.folder / f"{0:020}.log"
    wait_until(lambda: log.start == 2 and not first.exists())
    log.broker.restart(kill=True)
    assert log.write(["c"]) == (0, 2)


def test_retention_by_size_keeps_at_least_that_much(own_broker):
    log = Partition(own_broker(EAGER), "t", {"retention.bytes": 2500, "segment.ms": 1})
    for index in range(6):
        log.write(["x" * 1000], timestamp=now() + index * 1000)
    wait_until(lambda: len(log.segments()) == 3)
    assert list(log.values()) == [3, 4, 5]


@either_restart
def test_deleted_records_stay_deleted(own_broker, kill):
    log = Partition(own_broker(), "t", {"segment.ms": 1})
    for index in range(3):
        log.write(["a", "b"], acks=1, timestamp=now() + index * 1000)
    assert log.delete_before(3) == (0, 3)
    log.broker.restart(kill=kill)
    assert log.values() == {3: b"b", 4: b"a", 5: b"b"}
    wait_until(lambda: len(log.segments()) == 2)


def test_the_retry_of_a_batch_that_compaction_removed_is_not_stored(own_broker):
    config = {"cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0}
    log = Partition(own_broker(EAGER), "t", config)
    began = now() - HOUR

    def write(sequence):
        record = {"key": "a", "value": str(sequence)}
        return log.write([record], timestamp=began + sequence * 1000, **sequenced(sequence))

    for sequence in range(3):
        write(sequence)
    wait_until(lambda: log.values() == {1: b"1", 2: b"2"})
    assert write(0) == (0, 0)
    assert log.values() == {1: b"1", 2: b"2"}


def test_compaction_keeps_the_newest_values_and_the_producers(own_broker):
    config = {
        "cleanup.policy": "compact",
        "segment.ms": 1,
        "min.cleanable.dirty.ratio": 0,
        "delete.retention.ms": 0,
    }
    log = Partition(own_broker(EAGER), "t", config)
    changes = [("a", "1"), ("b", "1"), ("a", "2"), ("b", None), ("c", "1"), ("c", "active")]
    began = now() - HOUR
    for index, (key, value) in enumerate(changes):
        header = sequenced(0, producer=index)
        log.write([{"key": key, "value": value}], timestamp=began + index * 1000, **header)
    expected = {2: b"2", 4: b"1", 5: b"active"}
    wait_until(lambda: log.values() == expected)
    log.broker.restart(kill=True)
    assert log.write([{"key": "a", "value": "1"}], **sequenced(0, producer=0)) == (0, 0)
    assert log.values() == expected
