"""kt-size against a cluster: the scratch topic's life, --verify and --report."""

import json
import re
import signal
from html.parser import HTMLParser

import pytest

from support import run, wait_until

BRIEF = ["--target", "1MB/s", "--max-bytes", "12MB", "--duration", "20s"]
ENDLESS = ["--target", "1MB/s", "--record-size", "10", "--max-bytes", "10GB", "--duration", "10m"]
OFFLINE = ["--target", "1000MB/s", "--producer-rate", "100MB/s", "--consumer-rate", "50MB/s"]


def size(broker, *flags, **options):
    return run("kt-size", "--bootstrap-server", broker.bootstrap, *flags, **options)


def scratch_names(result):
    return set(re.findall(r"kt-size-scratch-[0-9a-f]{16}", result.err))


def stored_bytes(broker):
    return sum(path.stat().st_size for path in broker.data.rglob("kt-size-scratch-*/*.log"))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.text = ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


def test_the_report_names_the_engine(kt_broker, engine):
    result = size(kt_broker, *BRIEF, "--repeats", "1", "--engine", engine, "--json")
    assert json.loads(result.out)["conditions"]["engine"] == engine


def test_each_repeat_has_a_capped_topic_that_is_removed(broker):
    result = size(broker, *BRIEF, "--repeats", "2", "--json", "--verbose")
    assert json.loads(result.out)["minimum_partitions"] >= 1
    written = [int(count) for count in re.findall(r"wrote (\d+) bytes", result.err)]
    assert len(written) == 2
    assert max(written) <= 12_000_000
    names = scratch_names(result)
    assert len(names) == 2
    wait_until(lambda: names.isdisjoint(broker.metadata().topics), "the topics to go")


@pytest.mark.parametrize("records", ["10", "1000"])
def test_the_cap_holds_on_disk_and_a_topic_that_stays_is_named(own_broker, records):
    broker = own_broker({"delete.topic.enable": "false"})
    flags = ["--target", "1MB/s", "--max-bytes", "6MB", "--record-size", records]
    result = size(broker, *flags, "--duration", "20s", status=1)
    (name,) = broker.metadata().topics
    assert f"kt-topics --delete --topic {name}" in result.err
    assert 3_000_000 < stored_bytes(broker) <= 6_000_000


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_removes_the_topic(own_broker, spawn, signum):
    broker = own_broker()
    process = spawn("kt-size", "--bootstrap-server", broker.bootstrap, *ENDLESS)
    wait_until(lambda: stored_bytes(broker) > 0, "records in the scratch topic")
    result = process.stop(signum)
    assert result.status != 0
    assert "removing the scratch topic" in result.err
    assert result.out == ""
    assert not broker.metadata().topics


def test_a_refused_record_removes_the_topic(own_broker):
    broker = own_broker({"message.max.bytes": "2000"})
    result = size(broker, *BRIEF, "--record-size", "5000", status=1)
    assert "writing to the scratch topic" in result.err
    assert not broker.metadata().topics


def test_what_cannot_be_measured_is_refused(own_broker):
    broker = own_broker()
    result = size(broker, *BRIEF, "--replication-factor", "3", status=1)
    assert "cannot create the scratch topic" in result.err
    assert "left behind" not in result.err
    assert "too few to measure" in size(broker, *BRIEF, "--record-size", "900kB", status=2).err
    assert not broker.metadata().topics


def test_a_group_in_the_properties_is_left_alone(own_broker):
    broker = own_broker()
    size(broker, *BRIEF, "--repeats", "1", "--command-property", "group.id=billing")
    broker.stop()
    files = [path for path in broker.data.rglob("*") if path.is_file()]
    assert not [path for path in files if b"billing" in path.read_bytes()]


def test_a_short_sample_with_a_codec_draws_a_warning(kt_broker, tmp_path):
    sample = tmp_path / "sample"
    sample.write_text("a" * 400 + "\n" + "b" * 600 + "\n")
    flags = ["--payload-file", sample, "--compression-codec", "lz4", "--repeats", "1"]
    assert "give a longer sample" in size(kt_broker, *BRIEF, *flags).err


def test_verify_charts_each_count_in_the_text_and_the_page(own_broker, tmp_path):
    broker = own_broker()
    path = tmp_path / "report.html"
    flags = ["--repeats", "1", "--consumers", "3", "--verify", "--report", path]
    result = size(broker, *BRIEF, *flags)
    counts = [int(count) for count in re.findall(r"^ +(\d+)  predicted ", result.out, re.M)]
    assert counts[:2] == [1, 2]
    assert f"{counts[-1]} partitions carried" in result.out
    assert not broker.metadata().topics

    page = Page(path)
    assert f"{counts[-1]} partitions for 1 MB/s" in page.text
    lines = {line["class"]: len(line["points"].split()) for line in page.all("polyline")}
    assert lines == {"predicted": len(counts), "measured": len(counts)}


def test_the_page_stands_alone_and_shows_keys_as_text(tmp_path):
    keys, path = tmp_path / "keys", tmp_path / "report.html"
    keys.write_bytes(b"<b>bold</b>&amp;\n" * 50 + b"caf\xe9\n" * 20 + b"plain\n")
    result = run("kt-size", *OFFLINE, "--keys", keys, "--report", path, "--json")
    page = Page(path)
    assert "<b>bold</b>&amp;" in page.text
    assert len(page.all("rect")) == json.loads(result.out)["recommended_partitions"]
    assert not page.all("b") + page.all("script") + page.all("link")
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)


def test_a_report_that_cannot_be_written_fails_but_keeps_the_answer(tmp_path):
    for path in (tmp_path / "missing" / "report.html", "/dev/full"):
        result = run("kt-size", *OFFLINE, "--report", path, "--json", status=1)
        assert f"cannot write the report {path}" in result.err
        assert json.loads(result.out)["minimum_partitions"] == 20
