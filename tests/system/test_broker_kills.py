"""SIGKILL under load, again and again. KT_KILLS=100 sets a number of kills in place of a time."""

import os
import random
import time
from collections import defaultdict

from support import run, wait_until

CODECS = ["none", "snappy", "lz4", "zstd"]
PARTITIONS = 3
SECONDS = 15


def rounds():
    if kills := os.environ.get("KT_KILLS"):
        return range(int(kills))
    deadline = time.monotonic() + SECONDS
    return iter(lambda: time.monotonic() > deadline, True)


def wait_for_progress(producers, reports):
    """Waits until every producer has had a new acknowledgement."""
    before = [report.stat().st_size for report in reports]

    def all_progressed():
        for producer in producers:
            assert producer.running, producer.snapshot()
        return all(r.stat().st_size > size for r, size in zip(reports, before, strict=True))

    wait_until(all_progressed, "the producers to be served")


def assert_gapless_and_in_order(records):
    next_offset = defaultdict(int)
    last_number = defaultdict(lambda: -1)
    for record in records:
        partition, offset, key = record.split()
        producer, number = key.split("-")
        assert int(offset) == next_offset[partition], record
        assert int(number) > last_number[partition, producer], record
        next_offset[partition] += 1
        last_number[partition, producer] = int(number)


def test_every_acknowledged_record_is_there_once(own_broker, spawn, tmp_path, topic):
    broker = own_broker()
    broker.create_topic(topic, PARTITIONS, config={"segment.bytes": 1 << 20})
    reports = [tmp_path / f"{codec}.acks" for codec in CODECS]
    producers = []
    for codec, report in zip(CODECS, reports, strict=True):
        with report.open("wb") as file:
            producers.append(spawn("steady_load", broker.bootstrap, topic, codec, stdout=file))

    moments = random.Random(1)
    kills = 0
    for _ in rounds():
        wait_for_progress(producers, reports)
        time.sleep(moments.uniform(0, 0.05))  # Not a wait: it varies where the kill lands.
        broker.restart(kill=True)
        kills += 1
    for producer in producers:
        producer.finish()

    acknowledged = [line for report in reports for line in report.read_text().splitlines()]
    reading = ("-C", "-e", "-X", "check.crcs=true", "-f", "%p %o %k\n")
    stored = run("kcat", "-b", broker.bootstrap, "-t", topic, *reading).lines
    lost, unexpected = set(acknowledged) - set(stored), set(stored) - set(acknowledged)
    assert (sorted(lost)[:10], sorted(unexpected)[:10]) == ([], [])
    assert_gapless_and_in_order(stored)
    segments = len(list(broker.data.glob(f"{topic}-*/*.log")))
    assert segments > PARTITIONS, "the load never filled a segment"
    print(f"{kills} kills, {len(stored):,} records, {segments} segments")
