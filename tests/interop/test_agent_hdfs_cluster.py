"""The hdfs sink against a real HDFS, its files read by Hadoop and Avro and held beside Flume's."""

import random
import socket
from base64 import b64decode
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from getpass import getuser
from pathlib import PurePath
from urllib.parse import quote, urlsplit

import pytest

from ktdev.hdfs import running_hdfs
from ktdev.jars import FLUME_HDFS
from ktdev.java import program_command
from ktdev.wait import wait_until
from support import avro, free_port, run
from support.agent import flow, roll_sink
from support.commands import ROOT
from support.events import put
from support.kafka import needing_java
from support.webhdfs import PREFIX, Server, call, sizes

pytestmark = pytest.mark.xdist_group("hdfs")

STREAM = {"hdfs.fileType": "DataStream"}
COMPRESSED = {"hdfs.fileType": "CompressedStream"}
AVRO = {"serializer": "avro_event"}
CODECS = ["gzip", "deflate", "DefaultCodec", "bzip2", "snappy", "lz4"]
FORMATS = {
    "text": STREAM,
    "bare": STREAM | {"serializer.appendNewline": False},
    "headers": STREAM | {"serializer": "header_and_text"},
    "avro-in-gzip": COMPRESSED | AVRO | {"hdfs.codeC": "org.apache.hadoop.io.compress.GzipCodec"},
    "writable": {},
    "sequence-text": {"hdfs.writeFormat": "Text"},
    "sequence-text-gzip": {"hdfs.writeFormat": "Text", "hdfs.codeC": "gzip"},
    **{f"stream-{codec}": COMPRESSED | {"hdfs.codeC": codec} for codec in CODECS},
    **{f"sequence-{codec}": {"hdfs.codeC": codec} for codec in CODECS},
    **{
        f"avro-{codec}": STREAM | AVRO | {"serializer.compressionCodec": codec}
        for codec in ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"]
    },
}


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    with ExitStack() as stack:
        with needing_java():
            cluster = stack.enter_context(running_hdfs(tmp_path_factory.mktemp("hdfs")))
        yield cluster


@dataclass
class Contents:
    """What the files of one folder hold together."""

    extensions: set = field(default_factory=set)
    formats: set = field(default_factory=set)
    records: list = field(default_factory=list)
    data: bytes = b""


def read_back(*uris):
    """Returns the Contents of each folder, by its last two names."""
    with needing_java():
        command = program_command(ROOT / "tests/interop/java/ReadHadoopFiles.java", FLUME_HDFS)
    folders = defaultdict(Contents)
    for kind, *values in (line.split("\t") for line in run(*command, *uris).lines):
        if kind == "file":
            path = PurePath(values[0])
            contents = folders[path.parts[-3:-1]]
            contents.extensions.add("".join(path.suffixes[1:]))
        elif kind == "format":
            contents.formats.add(values[0])
        elif kind == "record":
            contents.records.append((values[0], b64decode(values[1])))
        else:
            contents.data += b64decode(values[0])
    return dict(folders)


def sink(path, properties):
    never = {f"hdfs.roll{rule}": 0 for rule in ("Interval", "Size", "Count")}
    return {"type": "hdfs", "hdfs.path": path} | never | properties


def fan_out(port, sinks):
    channels = {name: {"type": "memory"} for name in sinks}
    own = {name: properties | {"channel": name} for name, properties in sinks.items()}
    return flow(sources={"r1": avro.source(port)}, channels=channels, sinks=own)


def sink_of_each_format(root, more):
    return {name: sink(f"{root}/{name}", own | more) for name, own in FORMATS.items()}


def test_every_format_reads_back_as_flumes_does(hdfs, agent, flume, tmp_path):
    # Sizes on each side of a longer VInt, and one that outgrows Hadoop's blocks if compressed.
    noise = random.Random(8).randbytes
    bodies = [b"", "café".encode(), *map(noise, [123, 124, 127, 128, 255, 256, 300_000, 65_536])]
    events = [(body, {"timestamp": str(1709622000000 + n)}) for n, body in enumerate(bodies)]
    their_port, our_port = free_port(), free_port()
    theirs = sink_of_each_format(f"file://{tmp_path}/flume", {"hdfs.idleTimeout": 1})
    java = flume(fan_out(their_port, theirs), jars=FLUME_HDFS)

    ours = sink_of_each_format(f"webhdfs://{hdfs.http}/kt", {"hdfs.batchSize": 5})
    ours["zstd"] = sink(f"webhdfs://{hdfs.http}/kt/zstd", COMPRESSED | {"hdfs.codeC": "zstandard"})
    xz = {"sink.serializer": "avro_event", "sink.serializer.compressionCodec": "xz"}
    (tmp_path / "local").mkdir()
    ours["roll"] = roll_sink(tmp_path / "local/roll", **xz)
    running = agent(fan_out(our_port, ours), drain_ms=120_000)
    put(our_port, events[:5])
    running.wait_until(
        lambda: all(any(sizes(hdfs.http, f"/kt/{name}").values()) for name in [*FORMATS, "zstd"])
    )
    put(our_port, events[5:])
    running.wait_until(lambda: all_written(hdfs, [*FORMATS, "zstd"], 365_536))
    running.stop()

    java.wait_for_ports(their_port)
    put(their_port, events)
    java.wait_until(lambda: all(closed_bytes(tmp_path / "flume" / n) > 365_536 for n in FORMATS))

    read = read_back(f"hdfs://{hdfs.rpc}/kt", tmp_path / "flume", tmp_path / "local")
    for name in FORMATS:
        assert read["kt", name] == read["flume", name], name
    assert read["kt", "writable"].records == [(h["timestamp"], body) for body, h in events]
    assert read["kt", "text"].data == read["kt", "zstd"].data == b"\n".join([*bodies, b""])
    assert read["local", "roll"].records == read["flume", "avro-xz"].records
    assert read["local", "roll"].formats == read["flume", "avro-xz"].formats


def all_written(hdfs, folders, size):
    return all(sum(sizes(hdfs.http, f"/kt/{name}").values()) > size for name in folders)


def closed_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("FlumeData*") if path.suffix != ".tmp")


class Cutter:
    """Stands before HDFS. Of the first append it passes on half, and hangs up on both sides."""

    def __init__(self, hdfs, folder):
        self.hdfs, self.folder = hdfs, folder
        self.data_node = None
        self.has_cut = False

    def __call__(self, request):
        if "namenoderpcaddress" not in request.query:
            status, location, body = call(self.hdfs.http, request.command, request.path)
            if location:
                self.data_node = urlsplit(location)
                location = request.server.url + location.partition(self.data_node.netloc)[2]
            return status, location, body
        if request.op == "APPEND" and not self.has_cut:
            return self.cut(request)
        return call(self.data_node.netloc, request.command, request.path, request.body)

    def cut(self, request):
        before = sizes(self.hdfs.http, self.folder)
        head = f"POST {request.path} HTTP/1.1\r\nContent-Length: {len(request.body)}\r\n\r\n"
        with socket.create_connection((self.data_node.hostname, self.data_node.port)) as peer:
            peer.sendall(head.encode() + request.body[: len(request.body) // 2])
        wait_until(lambda: sizes(self.hdfs.http, self.folder) != before, "HDFS to keep the half")
        self.has_cut = True


def test_a_cut_append_and_a_crash_leave_whole_files(hdfs, agent):
    folder, port = "/faults/a b+c%20;é?#", free_port()
    bodies = [random.Random(n).randbytes(1000).hex().encode() for n in range(30)]
    cutter = Cutter(hdfs, folder)

    def in_use():
        return {name: size for name, size in sizes(hdfs.http, folder).items() if ".tmp" in name}

    with Server(cutter) as proxy:
        settings = COMPRESSED | {"hdfs.codeC": "gzip", "kt.webhdfs": proxy.url}
        sinks = {"k1": sink(f"hdfs://{hdfs.rpc}/faults/%{{to}}", settings)}
        running = agent(flow(sources={"r1": avro.source(port)}, sinks=sinks))
        events = [(body, {"to": folder.removeprefix("/faults/")}) for body in bodies]
        put(port, events[:10])
        running.wait_until(lambda: any(in_use().values()))
        ((first, committed),) = in_use().items()
        put(port, events[10:])
        running.wait_for_log("cannot append to")
        running.wait_until(lambda: first not in in_use() and any(in_use().values()))
        running.kill()

    assert cutter.has_cut
    (second,) = in_use()
    assert sizes(hdfs.http, folder)[first.removesuffix(".tmp")] == committed
    # Hadoop knows a codec by the end of the name.
    finish(hdfs, f"{folder}/{second}")
    (contents,) = read_back(f"hdfs://{hdfs.rpc}/faults").values()
    assert contents.data.split() == bodies


def finish(hdfs, path):
    to = quote(path.removesuffix(".tmp"))
    target = f"{PREFIX}{quote(path)}?op=RENAME&user.name={getuser()}&destination={to}"
    assert b"true" in call(hdfs.http, "PUT", target)[2]
