"""What the folders in tests/samples hold: for their writer, and for the tests that open them."""

from support import ROOT
from support.agent import flow
from support.batches import CODECS

SAMPLES = ROOT / "tests/samples"

# The broker wrote with its clock in 2100, so no record, offset, tombstone or producer expires.
FUTURE_MS = 4_102_444_800_000

TOPICS = {
    "orders": (3, {"retention.ms": "-1", "index.interval.bytes": "1"}),
    "prices": (
        1,
        {"cleanup.policy": "compact", "segment.bytes": "100", "min.cleanable.dirty.ratio": "0.01"},
    ),
    "emptied": (1, {}),
}
PRICES = [(b"a", b"1"), (b"b", b"1"), (b"a", b"2"), (b"b", None), (b"c", b"1")]


def order(offset):
    """Returns a record of orders-0. They come in batches of two, one batch for each codec."""
    return {
        "key": b"key-%d" % offset,
        "value": CODECS[offset // 2 % len(CODECS)].encode() * 9,
        "headers": [("number", b"%d" % offset)],
        "timestamp": FUTURE_MS + offset,
    }


# The agent stores whole paths. This one is right wherever a sample is copied to.
HERE = "/proc/self/cwd"

_LOGGER = {"k1": {"type": "logger", "maxBytesToLog": 100}}
_TAILDIR = {
    "type": "TAILDIR",
    "positionFile": f"{HERE}/positions.json",
    "writePosInterval": 3_600_000,
    "filegroups": "app",
    "filegroups.app": f"{HERE}/logs/.*",
}
_SPOOLDIR = {"type": "spooldir", "spoolDir": f"{HERE}/spool", "trackingPolicy": "tracker_dir"}
_HDFS = {
    "type": "hdfs",
    "hdfs.path": f"file://{HERE}/out",
    "hdfs.filePrefix": "events",
    "hdfs.fileSuffix": ".txt",
    "hdfs.fileType": "DataStream",
    "hdfs.rollInterval": 0,
    "hdfs.rollCount": 3,
    "kt.journalDir": f"{HERE}/journal",
}

TAILDIR_FLOW = flow(sources={"r1": _TAILDIR}, sinks=_LOGGER)
SPOOLDIR_FLOW = flow(sources={"r1": _SPOOLDIR}, sinks=_LOGGER)


def hdfs_flow(source):
    return flow(sources={"r1": source}, sinks={"k1": _HDFS})
