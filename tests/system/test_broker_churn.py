"""kt-broker's background jobs all at once, under load: work for the sanitizers."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from support.partition import Partition, outcome, sequenced

ROUNDS = int(os.environ.get("KT_CHURN_ROUNDS", "8"))
UNKNOWN_TOPIC = 3
EAGER = {"log.retention.check.interval.ms": 10, "log.cleaner.backoff.ms": 10}
COMPACTED = {"segment.ms": 1, "cleanup.policy": "compact", "min.cleanable.dirty.ratio": 0}
DOOMED = COMPACTED | {"cleanup.policy": "compact,delete", "retention.bytes": 100_000}


def test_deleting_a_busy_topic_harms_no_other(own_broker):
    broker = own_broker(EAGER)
    kept, doomed = Partition(broker, "kept", COMPACTED), Partition(broker, "doomed", DOOMED)
    latest = {}

    def keep_writing():
        for sequence in count():
            key, value = sequence % 5, b"%d" % sequence
            record = {"key": b"%d" % key, "value": value}
            assert kept.write([record], **sequenced(sequence)) == (0, sequence)
            latest[key] = (sequence, value)
            if deleting.done():
                return

    def write_and_wait(client, seed):
        doomed.send(client, [{"key": b"%d" % (seed % 7), "value": bytes(20_000)}])
        assert outcome(client)[0] in (0, UNKNOWN_TOPIC)

    def hang_up(seed):
        """Leaves syncs, trims, long polls and unsent files behind."""
        dice = random.Random(seed)
        while not deleting.done():
            with doomed.connect() as client:
                write_and_wait(client, dice.randrange(100))
                doomed.send(client, [{"key": b"k", "value": b"v"}])
                wanted = {"fetch_offset": dice.randrange(8), "partition_max_bytes": 1 << 20}
                if dice.random() < 0.2:
                    topics = [{"name": "doomed", "partitions": [{"offset": 1}]}]
                    client.send("DeleteRecords", 2, topics=topics)
                topics = [{"topic": "doomed", "partitions": [wanted]}]
                least = dice.choice([1, 1 << 20])
                client.send("Fetch", 12, max_wait_ms=60_000, min_bytes=least, topics=topics)
                if dice.random() < 0.5:
                    client.receive()

    def keep_deleting():
        with doomed.connect() as client:
            for _ in range(ROUNDS):
                for seed in range(12):
                    write_and_wait(client, seed)
                answer = client.call("DeleteTopics", 4, topic_names=["doomed"], timeout_ms=30_000)
                assert answer["responses"][0]["error_code"] == 0
                broker.create_topic("doomed", config=DOOMED)

    with ThreadPoolExecutor(5) as pool:
        deleting = pool.submit(keep_deleting)
        others = [pool.submit(keep_writing), *(pool.submit(hang_up, seed) for seed in range(3))]
        for each in (deleting, *others):
            each.result()
    broker.restart()
    assert set(latest.values()) <= kept.values().items()
