"""A compacted topic on kt-broker, as Kafka's own consumer and DumpLogSegments see it."""

import re

import pytest

from support import run, wait_until
from support.kafka import run_tool
from support.records import java_read

CODECS = ("none", "gzip", "snappy", "lz4", "zstd")
COMPACT = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": 0, "max.compaction.lag.ms": 50}


@pytest.fixture
def cleaner(own_broker):
    return own_broker({"log.cleaner.backoff.ms": 50})


def produce(broker, topic, pairs, codec="none"):
    """An empty value is a tombstone."""
    lines = "".join(f"{key}:{value}\n" for key, value in pairs)
    run("kcat", "-Pb", broker.bootstrap, "-t", topic, "-K:", "-Z", "-z", codec, input=lines)


def offsets(broker, topic):
    reader = ("kcat", "-Cqeb", broker.bootstrap, "-t", topic, "-X", "fetch.wait.max.ms=10")
    return [int(line) for line in run(*reader, "-f", "%o\n").lines]


def test_kafkas_tools_read_what_compaction_leaves(cleaner):
    configs = {
        "keeps": {},
        "expires": {"delete.retention.ms": 0},
        **{codec: {"compression.type": codec} for codec in CODECS[1:]},
    }
    # Each codec's batch loses some of its records to the next, and a tombstone comes last.
    batches = [
        [(f"k{key}", codec * 30) for key in range(first, first + 100)]
        for first, codec in zip(range(0, 250, 50), CODECS, strict=True)
    ]
    tombstones = [("k0", ""), ("k299", "")]
    for topic, config in configs.items():
        cleaner.create_topic(topic, 1, config=COMPACT | config)
        for codec, pairs in zip(CODECS, batches, strict=True):
            produce(cleaner, topic, pairs, codec)
        produce(cleaner, topic, tombstones)

    sent = [pair for pairs in (*batches, tombstones) for pair in pairs]
    newest = sorted({key: offset for offset, (key, _) in enumerate(sent)}.values())
    expected = dict.fromkeys(configs, newest) | {"expires": newest[: -len(tombstones)]}
    wait_until(lambda: all(offsets(cleaner, topic) == expected[topic] for topic in configs))

    cleaner.restart(kill=True)
    # The Java program reads until its position is the end offset, here behind an empty batch.
    read = {place: (r.key, r.value) for place, r in java_read(cleaner, *configs).items()}
    assert read == {
        (topic, 0, offset): (sent[offset][0].encode(), sent[offset][1].encode() or None)
        for topic in configs
        for offset in expected[topic]
    }

    cleaner.stop()
    suffixes = (".log", ".index", ".timeindex")
    files = [p for p in sorted(cleaner.data.glob("*-0/*")) if p.suffix in suffixes]
    listed = ",".join(str(path) for path in files if path.stat().st_size)
    dump = run_tool("dump-log", 4, "--deep-iteration", "--files", listed)
    assert "isvalid: false" not in dump.out
    assert not re.search("Mismatches|invalid bytes|out of order|Exception", dump.out + dump.err)
    assert dump.out.count("| offset: ") == len(read)
    assert "deleteHorizonMs: OptionalLong[" in dump.out
    assert f"lastOffset: {len(sent) - 1} count: 0 " in dump.out
