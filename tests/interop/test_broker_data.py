"""kt-broker answers requests about records as Apache Kafka does, errors included.

Each test is a generator of labelled answers. It runs once against each broker, on topics of the
same names, and the two transcripts must be equal.
"""

import struct
import time

import pytest

from support import unique_name, wait_until
from support.batches import compress
from support.wire import CODECS, Client, batch, parse_batches

NOW = time.time_ns() // 1_000_000
LATEST, EARLIEST, GREATEST = -1, -2, -3
WORDING = {"error_message", "batch_index_error_message"}


class Peer(Client):
    def __init__(self, broker, topic):
        super().__init__(broker.bootstrap)
        self.broker, self.topic = broker, topic

    def create(self, partitions=1, config=None):
        self.broker.create_topic(self.topic, partitions, config=config)
        for index in range(partitions):
            wait_until(lambda index=index: self.fetch(self.topic, 0, index)["error_code"] == 0)

    def write(self, records, partition=0, *, acks=-1, version=9, **header):
        data = batch(records, **({"timestamp": NOW} | header))
        return self.produce(self.topic, data, partition, acks=acks, version=version)

    def read(self, *wanted, version=12, **fields):
        wanted = [{"partition_max_bytes": 1 << 20} | each for each in wanted]
        topics = [{"topic": self.topic, "partitions": wanted}]
        return self.call("Fetch", version, {"max_wait_ms": 0} | fields, topics=topics)

    def offsets(self, *wanted, version=7):
        topics = [{"name": self.topic, "partitions": wanted}]
        return self.call("ListOffsets", version, replica_id=-1, topics=topics)

    def delete_before(self, offset, partition=0, version=2):
        wanted = [{"partition_index": partition, "offset": offset}]
        topics = [{"name": self.topic, "partitions": wanted}]
        return self.call("DeleteRecords", version, topics=topics, timeout_ms=30_000)


def comparable(answer):
    """Drops the wording of errors, and the part of a batch with which Kafka may end a Fetch."""
    if isinstance(answer, dict):
        return {name: comparable(value) for name, value in answer.items() if name not in WORDING}
    if isinstance(answer, list):
        return [comparable(item) for item in answer]
    return parse_batches(answer) if isinstance(answer, bytes) else answer


def alike(scenario):
    """Makes a test of a scenario."""

    def test(kafka4, kt_broker):
        topic, transcripts = unique_name("alike"), []
        for broker in (kafka4, kt_broker):
            with Peer(broker, topic) as peer:
                transcripts.append([(label, comparable(said)) for label, said in scenario(peer)])
        assert transcripts[0]
        differences = [
            f"{label}:\n  Kafka: {theirs}\n  ours:  {ours}"
            for (label, theirs), (_, ours) in zip(*transcripts, strict=True)
            if theirs != ours
        ]
        if differences:
            pytest.fail("\n".join(differences), pytrace=False)

    return test


@alike
def test_every_version_and_codec(peer):
    peer.create()
    records = [{"key": "k", "value": "v" * 300, "headers": [("h", "1"), ("null", None)]}, None, ""]
    for version in range(3, 10):
        for codec in CODECS:
            yield (version, codec), peer.write(records, codec=codec, version=version)
    yield "acks=1", peer.write(records, acks=1)
    for version in range(4, 13):
        for level in (0, 1):
            yield (version, level), peer.read({}, version=version, isolation_level=level)


@alike
def test_snappy_as_java_frames_it(peer):
    peer.create()
    plain = batch(["a" * 100, "b" * 100], timestamp=NOW)[61:]
    blocks = [compress("snappy", part) for part in (plain[:50], plain[50:])]
    framed = b"\x82SNAPPY\0" + struct.pack(">ii", 1, 1)
    framed += b"".join(struct.pack(">i", len(block)) + block for block in blocks)
    yield "produce", peer.write(["a", "b"], codec="snappy", payload=framed)
    yield "fetch", peer.read({})


@alike
def test_bad_batches(peer):
    peer.create(config={"max.message.bytes": 2000, "message.timestamp.before.max.ms": 86_400_000})
    faults = {
        "crc": {"crc": 1},
        "base offset": {"base_offset": 5},
        "count": {"count": 3},
        "last offset": {"last_offset_delta": 7},
        "control": {"attributes": 0x20},
        "no sequence": {"producer_id": 7, "producer_epoch": 0},
        "too old": {"timestamp": 1000},
        "too new": {"timestamp": NOW + 86_400_000},
        "no such partition": {"partition": 1},
        "negative partition": {"partition": -1},
        "acks": {"acks": 2},
    }
    for label, fault in faults.items():
        yield label, peer.write(["a", "b"], **fault)
    yield "empty", peer.write([])
    yield "too large", peer.write(["x" * 2000])
    yield "large only once decompressed", peer.write(["x" * 5000], codec="gzip")
    good = batch(["a"], timestamp=NOW)
    yield "two batches", peer.produce(peer.topic, good + good)
    yield "cut short", peer.produce(peer.topic, good[:-1])
    yield "no such topic", peer.produce(peer.topic + "-absent", good)
    yield "what was stored", peer.read({})


@alike
def test_a_compacted_topic(peer):
    peer.create(config={"cleanup.policy": "compact"})
    yield "keyless", peer.write([{"key": "k"}, "no key", {"key": "l"}, "nor here"])
    yield "tombstone", peer.write([{"key": "k"}])
    yield "delete", peer.delete_before(1)


@alike
def test_more_replicas_wanted_than_there_are(peer):
    peer.create(config={"min.insync.replicas": 2})
    yield "acks=all", peer.write(["a"])
    yield "acks=1", peer.write(["b"], acks=1)
    yield "fetch", peer.read({})


@alike
def test_acks_0_is_silent_unless_it_fails(peer):
    peer.create()
    for index in (0, 1):
        data = [{"index": index, "records": batch(["a"], timestamp=NOW)}]
        peer.send("Produce", 9, acks=0, topic_data=[{"name": peer.topic, "partition_data": data}])
        if index == 0:
            yield "stored", peer.read({}, min_bytes=1, max_wait_ms=20_000)
    yield "closed", peer.is_closed()


@alike
def test_sequences(peer):
    peer.create()
    steps = [
        ("first", 1, 0, 0),
        ("retry", 1, 0, 0),
        ("gap", 1, 0, 3),
        ("overlap", 1, 0, 1),
        *((f"next {n}", 1, 0, n) for n in range(2, 12, 2)),
        ("oldest remembered", 1, 0, 2),
        ("forgotten", 1, 0, 0),
        ("new epoch not from 0", 1, 1, 12),
        ("new epoch", 1, 1, 0),
        ("old epoch", 1, 0, 12),
        ("unknown producer, not from 0", 2, 3, 2**31 - 3),
        ("wrapping", 2, 3, 2**31 - 1),
        ("wrapped", 2, 3, 1),
        ("retry of the wrapping one", 2, 3, 2**31 - 1),
    ]
    for label, producer, epoch, sequence in steps:
        header = {"producer_id": producer, "producer_epoch": epoch, "base_sequence": sequence}
        yield label, peer.write(["a", "b"], **header)
    yield "what was stored", peer.read({})


@alike
def test_producer_ids(peer):
    def ask(version, **fields):
        fields = {"transactional_id": None, "transaction_timeout_ms": 1000} | fields
        return peer.call("InitProducerId", version, fields)

    wait_until(lambda: ask(0)["error_code"] == 0)
    answers = [ask(version) for version in range(5)] + [ask(4, producer_id=5, producer_epoch=2)]
    ids = {answer.pop("producer_id") for answer in answers}
    yield "fresh ids", (answers, len(ids), min(ids) >= 0)
    yield "an id without an epoch", ask(4, producer_id=5)
    yield "an empty transactional id", ask(4, transactional_id="")


@alike
def test_fetch_positions_and_limits(peer):
    peer.create(3)
    yield "empty", peer.read({})
    for partition in (0, 0, 0, 1, 2):
        peer.write(["x" * 100] * 3, partition)
    for offset in (-1, 0, 4, 8, 9, 10):
        yield f"offset {offset}", peer.read({"fetch_offset": offset})
    for limit in (0, 1, 500, 900):
        each = [{"partition": index} for index in (1, 0, 2)]
        yield f"{limit} in all", peer.read(*each, max_bytes=limit)
        yield f"{limit} each", peer.read(*(one | {"partition_max_bytes": limit} for one in each))
    at_end = {"fetch_offset": 9}
    yield "first with data", peer.read(at_end, {"partition": 1}, max_bytes=1)
    yield "waited in vain", peer.read(at_end, min_bytes=1, max_wait_ms=20)
    yield "too little", peer.read({}, min_bytes=100_000, max_wait_ms=20)
    for epoch in (-2, 0, 1):
        yield f"leader epoch {epoch}", peer.read({"current_leader_epoch": epoch})
    for offset in (9, 10):
        yield f"last epoch, {offset}", peer.read({"fetch_offset": offset, "last_fetched_epoch": 0})
    yield "later last epoch", peer.read({"last_fetched_epoch": 1})
    yield "no such partition", peer.read({"partition": 3}, min_bytes=1, max_wait_ms=600_000)
    yield "nothing asked", peer.call("Fetch", 12, min_bytes=1, max_wait_ms=600_000)
    yield "no such session", peer.read({}, session_id=12345, session_epoch=1)


@alike
def test_offsets_by_time_inside_batches(peer):
    peer.create()
    for time_ms in (LATEST, EARLIEST, GREATEST, 0):
        yield f"empty, {time_ms}", peer.offsets({"timestamp": time_ms})
    start = NOW - 1000
    for index, codec in enumerate(CODECS):
        times = [start + index * 10 + step for step in (2, 6, 4, 8, 8, 0)]
        peer.write([{"timestamp": each} for each in times], codec=codec)
    # Some clients leave the header's greatest time to the broker.
    peer.write([{"timestamp": start + step} for step in (52, 58, 55)], max_timestamp=-1)
    peer.write(["late"], timestamp=start + 1)
    for step in range(-1, 60):
        yield f"time {step}", peer.offsets({"timestamp": start + step})
    for version in range(1, 8):
        for time_ms in (LATEST, EARLIEST, GREATEST, -4, start + 15):
            yield (version, time_ms), peer.offsets({"timestamp": time_ms}, version=version)
    twice = peer.offsets({"timestamp": LATEST}, {"timestamp": EARLIEST})
    yield "twice", twice["topics"][0]["partitions"][0]  # Kafka 3 answers both, and 4 only one
    yield "no such partition", peer.offsets({"partition_index": 1, "timestamp": LATEST})
    for epoch in (-2, 0, 1):
        yield f"epoch {epoch}", peer.offsets({"timestamp": LATEST, "current_leader_epoch": epoch})


@alike
def test_the_end_of_an_epoch(peer):
    peer.create()
    for size in (1, 3):
        peer.write(["a"] * size)
        for version in (2, 3, 4):
            for index, current, epoch in (
                *((0, current, 0) for current in (-2, -1, 0, 1)),
                *((0, -1, epoch) for epoch in (-1, 1)),
                (1, -1, 0),
            ):
                wanted = {"partition": index, "current_leader_epoch": current}
                topics = [{"topic": peer.topic, "partitions": [wanted | {"leader_epoch": epoch}]}]
                answer = peer.call("OffsetForLeaderEpoch", version, replica_id=-1, topics=topics)
                yield (version, index, current, epoch), answer


@alike
def test_deleting_records(peer):
    peer.create()
    for first in (0, 3, 6):
        peer.write([{"timestamp": NOW + first + step} for step in range(3)], codec="gzip")
    yield "no such partition", peer.delete_before(0, partition=1)
    for version, offset in enumerate((0, 4, 2, 10, -2, -1)):
        yield f"before {offset}", peer.delete_before(offset, version=version % 3)
        for position in (3, 4, 9):
            yield f"{offset}: fetch {position}", peer.read({"fetch_offset": position})
        yield f"{offset}: start", peer.offsets({"timestamp": EARLIEST})
        yield f"{offset}: by time", peer.offsets({"timestamp": NOW})
    yield "afterwards", peer.write(["a"])


@alike
def test_the_topics_codec_and_clock(peer):
    peer.create(config={"compression.type": "gzip", "message.timestamp.type": "LogAppendTime"})
    for offset, codec in enumerate(CODECS):
        answer = peer.write([codec], codec=codec, timestamp=1000)
        (stored,) = parse_batches(peer.fetch(peer.topic, offset)["records"])
        yield codec, (stored["attributes"], stored["records"][0]["value"], answer["base_offset"])
        yield f"{codec}: time", stored["max_timestamp"] == answer["log_append_time_ms"] >= NOW
