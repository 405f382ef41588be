"""The hdfs sink on local files, and how it finds a name node."""

import gzip
import os
import re
import resource
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from support import avro, command_path, free_port
from support.agent import check, flow
from support.events import put

NO_ROLLS = {"hdfs.rollInterval": 0, "hdfs.rollSize": 0, "hdfs.rollCount": 0}
TEXT = {"type": "hdfs", "hdfs.fileType": "DataStream"} | NO_ROLLS


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sink(agent, out):
    def start(below="", properties=None, channels=None, **options):
        port = free_port()
        k1 = TEXT | {"hdfs.path": f"file://{out}/{below}"} | (properties or {})
        conf = flow(sources={"r1": avro.source(port)}, sinks={"k1": k1}, channels=channels)
        running = agent(conf, **options)
        running.put = lambda *events: put(port, events)
        return running

    return start


def files(folder, pattern="*"):
    return sorted(path for path in folder.rglob(pattern) if path.is_file())


def texts(folder, pattern="*"):
    return [path.read_text() for path in files(folder, pattern)]


def finished(folder):
    return texts(folder, "*[0-9]")


@pytest.mark.parametrize("rule", ["hdfs.rollInterval", "hdfs.idleTimeout"])
def test_a_file_is_finished_when_its_time_is_up(sink, out, rule):
    running = sink("", {rule: 1})
    running.put("one")
    running.wait_until(lambda: finished(out) == ["one\n"])
    running.put("two")
    running.stop()
    assert texts(out) == ["one\n", "two\n"]


def test_in_use_names_go_and_no_file_is_replaced(sink, out):
    running = sink("", {"hdfs.inUsePrefix": "_", "hdfs.fileSuffix": ".log"})
    running.put("ours")
    running.wait_until(lambda: texts(out) == ["ours\n"])
    name = re.fullmatch(r"_(FlumeData\.\d{13}\.log)\.tmp", files(out)[0].name)[1]
    (out / name).write_text("theirs\n")
    running.stop()
    assert texts(out, "FlumeData.*.log") == ["theirs\n", "ours\n"]


def test_headers_stay_in_the_folder_and_stop_nothing(sink, out, tmp_path):
    running = sink("%{a}%{b}", {"hdfs.filePrefix": "%{name}"})
    running.put(
        ("climb", {"a": "../up"}),
        ("pair", {"a": ".", "b": "."}),
        ("prefix", {"name": "../x"}),
        ("bytes", {"a": b"n\0\n\xff"}),
        ("long", {"a": "é" * 300, "name": "n" * 300}),
        ("deep", {"a": "dddddddd/" * 1000}),
        ("nested", {"a": "/var/log"}),
    )
    running.stop()
    folders = {path.read_text().strip(): str(path.parent.relative_to(out)) for path in files(out)}
    assert re.fullmatch("é{123}~[0-9a-f]{8}", folders.pop("long"))
    assert folders.pop("deep").startswith("dddddddd/dddddddd/")
    assert folders == {
        "climb": "%2E%2E/up",
        "pair": "%2E%2E",
        "prefix": "%2E%2E",
        "bytes": "n%00%0A%FF",
        "nested": "var/log",
    }
    assert not (tmp_path / "up").exists()
    assert "unsafe or too long so far: 6" in running.log


def test_an_event_without_a_time_is_filed_under_the_present(sink, out):
    running = sink("%s")
    before = int(datetime.now().timestamp())
    running.put("none", ("bad", {"timestamp": "noon"}), ("good", {"timestamp": "5000"}))
    running.stop()
    assert texts(out / "5") == ["good\n"]
    late = [path for path in files(out) if int(path.parent.name) >= before]
    assert "".join(path.read_text() for path in late) == "none\nbad\n"
    assert (
        'current time so far: 2; the latest because the timestamp header is "noon"' in running.log
    )


@pytest.mark.parametrize("zone", ["Europe/Dublin", "Australia/Lord_Howe", "America/Nuuk"])
def test_time_zones_agree_with_python(sink, out, zone):
    """The years after 2037 come from the rule at the end of a zone's file."""
    running = sink("", {"hdfs.filePrefix": "%s %Y%m%d%H%M%z", "hdfs.timeZone": zone})
    march_28_2043, october_3_2043 = 2311113600, 2327443200
    moments = [0, 10**9, 1720000000]
    for start in (march_28_2043, october_3_2043, october_3_2043 + 21 * 86400):
        moments += range(start + 12 * 3600, start + 27 * 3600, 3600)
    running.put(*(("", {"timestamp": f"{moment}000"}) for moment in moments))
    running.stop()
    assert {path.stem for path in files(out)} == {
        f"{moment} {datetime.fromtimestamp(moment, ZoneInfo(zone)):%Y%m%d%H%M%z}"
        for moment in moments
    }


def test_the_least_recently_used_file_closes(sink, out):
    running = sink("%{k}", {"hdfs.maxOpenFiles": 2})
    for key, text in [("a", "a\n"), ("b", "b\n"), ("a", "a\na\n"), ("c", "c\n")]:
        running.put((key, {"k": key}))
        running.wait_until(lambda key=key, text=text: texts(out / key) == [text])
    running.wait_until(lambda: finished(out) == ["b\n"])


def test_files_keep_within_the_descriptor_limit(sink, out):
    running = sink("%{k}", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    running.put(*((str(key), {"k": f"{key:03}"}) for key in range(80)))
    running.stop()
    assert finished(out) == [f"{key}\n" for key in range(80)]
    assert "descriptors allows 32, not hdfs.maxOpenFiles (5000)" in running.log
    assert "stay in the channel" not in running.log


def test_a_failed_sync_leaves_each_event_once(sink, out, tmp_path):
    disk = {
        "LD_PRELOAD": str(command_path("bad_disk.so")),
        "BAD_DISK": str(tmp_path),
        "BAD_DISK_DATA": str(out),
        "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
    }
    running = sink("", {"hdfs.inUseSuffix": ".log"}, env=disk)
    running.put("one")
    running.wait_until(lambda: b"FlumeData" in b"".join(journals(tmp_path)))
    (tmp_path / "fail").touch()
    running.put("two")
    running.wait_for_log("cannot sync")
    (tmp_path / "fail").unlink()
    running.wait_for_log("delivering again")
    running.stop()
    assert texts(out) == finished(out) == ["one\n", "two\n"]


def journals(home):
    return [path.read_bytes() for path in files(home, "*.journal")]


def killed_after_a_commit(sink, tmp_path):
    running = sink("", {"hdfs.fileType": "CompressedStream", "hdfs.codeC": "gzip"})
    running.put("one", "two")
    running.wait_until(lambda: b"FlumeData" in b"".join(journals(tmp_path)))
    running.kill()
    return running


def test_the_next_start_finishes_what_a_kill_left(sink, out, tmp_path):
    running = killed_after_a_commit(sink, tmp_path)
    (left,) = files(out, "*.gz.tmp")
    left.write_bytes(left.read_bytes() + gzip.compress(b"torn\n")[:14])
    running.start().wait_for_log(f"finished {left}")
    running.stop()
    assert files(out) == [left.with_suffix("")]
    assert gzip.decompress(files(out)[0].read_bytes()) == b"one\ntwo\n"
    assert journals(tmp_path) == []


def test_a_damaged_journal_cuts_nothing(sink, out, tmp_path):
    running = killed_after_a_commit(sink, tmp_path)
    (journal,) = files(tmp_path, "*.journal")
    journal.write_bytes(re.sub(rb"\n\d", b"\n", journal.read_bytes(), count=1))
    running.start().stop()
    assert "damaged at byte 18" in running.log
    assert gzip.decompress(files(out, "*.tmp")[0].read_bytes()) == b"one\ntwo\n"


def test_kills_lose_no_event(sink, out):
    running = sink("%{k}", {"hdfs.rollCount": 70}, channels={"c1": {"type": "file"}})
    sent = set()
    for life in range(4):
        for batch in range(life + 2):
            bodies = [f"{life}-{batch}-{i}" for i in range(100)]
            running.put(*((body, {"k": body[-1]}) for body in bodies))
            sent.update(bodies)
        running.kill()
        running.start()
    running.stop()
    assert set("".join(finished(out)).splitlines()) == sent


HA = {
    "fs.defaultFS": "hdfs://${service}",
    "service": "lake",
    "dfs.ha.namenodes.lake": "a, b",
    "dfs.namenode.http-address.lake.a": "127.0.0.2:81",
    "dfs.namenode.rpc-address.lake.b": "127.0.0.3:8020",
}
BOTH = "at http://127.0.0.2:81,http://127.0.0.3:9870"
RPC = "hdfs://127.0.0.1:8020/x"


@pytest.mark.parametrize(
    ("path", "properties", "site", "status", "told"),
    [
        (RPC, {}, {}, 0, "assuming that the name node serves WebHDFS at http://127.0.0.1:9870"),
        (RPC, {"kt.webhdfs": "http://127.0.0.2:1"}, {}, 0, "at http://127.0.0.2:1"),
        (RPC, {}, {"dfs.namenode.http-address": "0.0.0.0:50070"}, 0, "at http://127.0.0.1:50070"),
        (RPC, {}, {"dfs.http.policy": "HTTPS_ONLY"}, 0, "at https://127.0.0.1:9871"),
        ("webhdfs://127.0.0.1:7/x", {}, {}, 0, "at http://127.0.0.1:7"),
        ("hdfs://lake/x", {}, HA, 0, BOTH),
        ("hdfs:///x", {}, HA, 0, BOTH),
        ("/x/%Y", {}, HA, 0, BOTH),
        ("file:///x", {"hdfs.timeZone": "UTC+8"}, HA, 0, "so GMT is used"),
        ("hdfs:///x", {}, {}, 2, "names no host"),
        ("s3a://bucket/x", {}, {}, 2, "s3a:// is not supported"),
        ("hdfs://%{host}/x", {}, {}, 2, "escapes cannot choose the name node"),
        ("%{folder}", {}, {}, 2, "a header cannot choose the whole path"),
        ("swebhdfs://127.0.0.1/x", {"kt.webhdfs": "http://127.0.0.1:1"}, {}, 2, "https://"),
        (RPC, {"hdfs.kerberosKeytab": "k"}, {}, 2, "Kerberos is not supported"),
        (RPC, {}, {"hadoop.security.authentication": "kerberos"}, 2, "asks for Kerberos"),
        (RPC, {}, {"broken": "<"}, 2, "core-site.xml: line 1"),
    ],
)
def test_check_finds_the_name_node(tmp_path, path, properties, site, status, told):
    rows = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in site.items())
    (tmp_path / "core-site.xml").write_text(f"<configuration>{''.join(rows)}</configuration>")
    conf = flow(
        sources={"r1": {"type": "seq"}}, sinks={"k1": TEXT | {"hdfs.path": path} | properties}
    )
    result = check(tmp_path, conf, env={"HADOOP_CONF_DIR": str(tmp_path)}, status=status)
    assert told in result.out + result.err
