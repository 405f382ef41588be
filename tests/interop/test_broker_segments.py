"""Kafka's DumpLogSegments reads and verifies the files that kt-broker writes."""

import re
import shutil

from support import run, wait_until
from support.kafka import run_tool

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
COUNT = 400
KEYS = 150
SMALL_SEGMENTS = {"segment.ms": 1, "index.interval.bytes": 100}


def produce(broker, topic, codec):
    lines = "".join(f"key{n % KEYS}:{codec}-{n:0100}\n" for n in range(COUNT))
    options = ["-P", "-t", topic, "-K:", "-z", codec, "-X", "batch.num.messages=7"]
    run("kcat", "-b", broker.bootstrap, *options, input=lines)


def consume(broker, topic):
    layout = "%o %k %s\n"
    return run("kcat", "-b", broker.bootstrap, "-C", "-e", "-t", topic, "-f", layout).lines


def spoiled_indexes(log, folder):
    """A copy of a segment, with a wrong last entry in each index, to show that the tool objects."""
    copy = shutil.copytree(log.parent, folder) / log.name
    indexes = [copy.with_suffix(".index"), copy.with_suffix(".timeindex")]
    for index in indexes:
        entries = bytearray(index.read_bytes())
        entries[-5] ^= 1  # The low byte of an offset, or of a timestamp.
        index.write_bytes(entries)
    return indexes


def dump(files, spoiled):
    """What the tool prints about each file, from one run. It reports faults on stderr."""
    names = ",".join(map(str, [*files, *spoiled]))
    result = run_tool("dump-log", 4, "--print-data-log", "--files", names)
    # The tool also lists the gaps that compaction is meant to leave.
    faults = re.sub(r"Non-consecutive offsets in \S+/compacted-0/\d{20}\.log", "", result.err)
    assert set(re.findall(r"/\S+/\d{20}\.\w+", faults)) == set(map(str, spoiled)), result.err
    parts = re.split(r"^Dumping (.*)\n", result.out, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_written_recovered_and_compacted_segments_verify(own_broker, tmp_path):
    broker = own_broker({"log.cleaner.backoff.ms": 50, "log.retention.check.interval.ms": 50})
    compact = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": 0}
    broker.create_topic("whole", config={"index.interval.bytes": 100})
    broker.create_topic("rolled", config=SMALL_SEGMENTS)
    broker.create_topic("compacted", config=SMALL_SEGMENTS | compact)
    topics = ["whole", "rolled", "compacted"]
    for codec in CODECS:
        for topic in topics:
            produce(broker, topic, codec)
        if codec == "snappy":
            broker.restart(kill=True)
    # Only the active segment, at most one run of the producer, may repeat a key.
    wait_until(lambda: len(consume(broker, "compacted")) <= KEYS + COUNT, "compaction")
    broker.restart()
    served = {topic: consume(broker, topic) for topic in topics[:2]}
    broker.stop()

    logs = {topic: sorted((broker.data / f"{topic}-0").glob("*.log")) for topic in topics}
    assert len(logs["rolled"]) > 1
    kinds = [".log", ".index", ".timeindex"]
    files = [log.with_suffix(kind) for topic in topics for log in logs[topic] for kind in kinds]
    dumped = dump(files, spoiled_indexes(logs["whole"][0], tmp_path / "spoiled"))

    def text(topic, kind):
        return "".join(dumped[str(log.with_suffix(kind))] for log in logs[topic])

    stored = {}
    for topic in topics:
        batches = text(topic, ".log")
        assert set(re.findall(r"isvalid: (\w+)", batches)) == {"true"}
        assert "invalid bytes" not in batches
        records = re.findall(r"^\| offset: (\d+) .* key: (\S+) payload: (\S+)$", batches, re.M)
        stored[topic] = [" ".join(record) for record in records]
        assert re.search(r"^offset: \d+ position: [1-9]", text(topic, ".index"), re.M)
        assert re.search(r"^timestamp: [1-9]", text(topic, ".timeindex"), re.M)

    assert len(stored["whole"]) == COUNT * len(CODECS)
    assert stored["whole"] == served["whole"] == stored["rolled"] == served["rolled"]
    assert set(re.findall(r"compresscodec: (\w+)", text("whole", ".log"))) == set(CODECS)
    assert set(stored["whole"][-KEYS:]) <= set(stored["compacted"]) < set(stored["whole"])
