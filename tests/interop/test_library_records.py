"""What libkt writes is what the Java client would write, and reads back."""

import random
import struct
import time
import uuid

import pytest

from support import unique_name
from support.records import Record, java_partitions, java_read, promised, send

pytestmark = pytest.mark.usefixtures("engine")

CODECS = {"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
LONG_AGO_MS = 1_500_000_000_123
KEEP_OLD_RECORDS = {"retention.ms": -1}


def seeded_keys(count):
    """Binary and UTF-8 keys of every length modulo 4, the empty one among them."""
    rng = random.Random(1)
    keys = [b""]
    while len(keys) < count:
        keys.append(rng.randbytes(rng.randrange(40)))
        keys.append("".join(rng.choices("abcXYZ09-éß日本🙂", k=rng.randrange(12))).encode())
    return keys[:count]


def stored_codecs(cluster, topic):
    """Returns the codec of each batch in the broker's own file for partition 0."""
    (segment,) = cluster.folder.glob(f"*/data/{topic}-0/*.log")
    log, codecs, at = segment.read_bytes(), [], 0
    while at < len(log):
        length, attributes = struct.unpack_from(">8xi9xh", log, at)
        codecs.append(attributes & 7)
        at += 12 + length
    return codecs


def test_keys_land_where_the_java_producer_puts_them(kafka4, topic):
    # Not a power of two, which would hide any difference in the hash's upper bits.
    kafka4.create_topic(topic, partitions=13)
    records = [Record(topic, key) for key in seeded_keys(100_000)]
    expected = java_partitions(kafka4, records)
    assert set(expected) == set(range(13))

    for mode, partitioner in (("single", "classic"), ("batch", "sticky")):
        reports = send(kafka4, records, {"partitioner.class": partitioner}, mode)
        assert {report.status for report in reports} == {"KT_OK"}
        assert [report.partition for report in reports] == expected


def test_every_codec_is_stored_compressed_and_read_by_java(kafka4):
    topics, expected = [], {}
    for codec, number in CODECS.items():
        topic = kafka4.create_topic(unique_name(codec), config=KEEP_OLD_RECORDS)
        # Each value would shrink even alone in a batch; one that would not is sent plain.
        records = [Record(topic, None, b"GET /%d " % n * 60, LONG_AGO_MS) for n in range(500)]
        expected |= promised(records, send(kafka4, records, {"compression.type": codec}))
        assert set(stored_codecs(kafka4, topic)) == {number}
        topics.append(topic)

    assert len(expected) == 500 * len(CODECS)
    assert java_read(kafka4, *topics) == expected


def test_headers_timestamps_and_nulls_reach_java(kafka4, topic):
    kafka4.create_topic(topic, partitions=2, config=KEEP_OLD_RECORDS)
    payloads = (None, b"", b"\x00\xff\n")
    header_sets = ((), (("a", b"1"), ("null", None), ("a", b""), ("", b"x"), ("né", b"\x00")))
    records = [
        Record(topic, key, value, timestamp, headers)
        for key in payloads
        for value in payloads
        for timestamp in (LONG_AGO_MS, 1)
        for headers in header_sets
    ]
    expected = {}
    for mode in ("single", "batch"):
        expected |= promised(records, send(kafka4, records, mode=mode))

    assert len(expected) == 2 * len(records)
    assert java_read(kafka4, topic) == expected


def test_built_in_interceptors_edit_what_java_reads(kafka4, topic):
    kafka4.create_topic(topic)
    settings = {
        "interceptor.classes": "timestamp,header,record-id",
        "kt.interceptor.header.app": "billing",
    }
    records = [Record(topic, value=b"v%d" % n, headers=(("own", b"1"),)) for n in range(100)]
    start_ms = time.time_ns() // 1_000_000
    for mode in ("single", "batch"):
        send(kafka4, records, settings, mode)
    end_ms = time.time_ns() // 1_000_000

    ids = set()
    for sent, read in zip(records * 2, java_read(kafka4, topic).values(), strict=True):
        stamp, value = read.value.split(b",")
        assert value == sent.value
        assert start_ms <= int(stamp) <= read.timestamp <= end_ms
        *fixed, (name, record_id) = read.headers
        assert (fixed, name) == ([("own", b"1"), ("app", b"billing")], "record-id")
        ids.add(uuid.UUID(record_id.decode()))
    assert len(ids) == 2 * len(records)
