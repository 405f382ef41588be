"""kt-consume --last and --from-time on logs that Kafka has compacted."""

import random

from support import wait_until
from support.batches import batch
from support.consuming import WHOLE_TOPIC, consume
from support.wire import Client

START = 1_704_196_800_000


def test_gaps_left_by_compaction(kafka3, topic):
    eager = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    kafka3.create_topic(topic, 1, config=eager)
    seeded = random.Random(5)
    keys = [str(n) if n < 20 or seeded.random() < 0.01 else "often" for n in range(2000)]
    records = [{"key": key, "value": str(n), "timestamp": START + n} for n, key in enumerate(keys)]
    with Client(kafka3.bootstrap) as client:
        for part in (records, [{"key": "last", "value": "2000", "timestamp": START + 9000}]):
            assert client.produce(topic, batch(part))["error_code"] == 0
    kept = [str(n) for n in sorted({key: n for n, key in enumerate(keys)}.values())] + ["2000"]
    wait_until(lambda: consume(kafka3, topic, *WHOLE_TOPIC).lines == kept)

    for count in (3, len(kept) - 5, len(kept) + 1):
        assert consume(kafka3, topic, "--last", count, "--until-end").lines == kept[-count:]
    window = ("--from-time", START + 500, "--to-time", START + 1500)
    assert consume(kafka3, topic, *window).lines == [n for n in kept if 500 <= int(n) < 1500]
