"""The spooldir source: Flume's lines, and files completed only once they are delivered."""

import os

import pytest

from ktdev.ports import free_port
from support import avro
from support.agent import check, flow, roll_sink, rolled_lines


class Spool:
    def __init__(self, folder):
        self.folder = folder / "spool"
        self.out = folder / "out"
        self.folder.mkdir()

    def conf(self, sink=None, **properties):
        source = {"type": "spooldir", "spoolDir": self.folder, "pollDelay": 10} | properties
        return flow(sources={"r1": source}, sinks={"k1": sink or roll_sink(self.out)})

    def drop(self, name, data, modified=None):
        draft = self.folder / ".draft"
        draft.write_bytes(data)
        if modified:
            os.utime(draft, (modified, modified))
        (self.folder / name).parent.mkdir(exist_ok=True)
        return draft.rename(self.folder / name)

    def completed(self, name):
        return (self.folder / f"{name}.COMPLETED").exists

    @property
    def lines(self):
        return rolled_lines(self.out)


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path)


@pytest.mark.parametrize(
    ("data", "properties", "lines"),
    [
        (b"a\r\n\nb", {}, ["a\r", "", "b"]),
        (b"", {}, [""]),
        ("abcd\nééééé\n".encode(), {"deserializer.maxLineLength": 4}, ["abcd", "", "éééé", "é"]),
        ("é€\n".encode() * 30_000, {}, ["é€"] * 30_000),
        ("é\n€\n".encode("utf-16"), {"inputCharset": "UTF-16"}, ["é", "€"]),
        ("é€\n".encode(), {"deserializer.outputCharset": "ISO-8859-1"}, ["\udce9?"]),
        (b"a\xffb\n\xe2\x82", {"decodeErrorPolicy": "REPLACE"}, ["a\ufffdb", "\ufffd"]),
        (b"a\xffb\n", {"decodeErrorPolicy": "ignore"}, ["ab"]),
        ("é\n€".encode("utf-16-be"), {"inputCharset": "UTF-16"}, ["é", "€"]),
        ("שלום".encode("cp1255"), {"inputCharset": "windows-1255"}, ["שלום"]),
        ("あ\n".encode(), {"deserializer.outputCharset": "ISO-2022-JP"}, ['\x1b$B$"\x1b(B']),
    ],
    ids=range(11),
)
def test_lines(agent, spool, data, properties, lines):
    spool.drop("f", data)
    agent(spool.conf(**properties)).wait_until(spool.completed("f"))
    assert spool.lines == lines


@pytest.mark.parametrize(("order", "lines"), [("oldest", "cab"), ("youngest", "abc")])
def test_which_files_are_read_and_in_what_order(agent, spool, order, lines):
    for name, modified in (("b.log", 2000), ("a.log", 2000), ("sub/c.log", 1000)):
        spool.drop(name, name[-5].encode(), modified)
    for name in (".dot.log", "x.log.1", "skip.log", "old.log.COMPLETED", "skipped/y.log"):
        spool.drop(name, b"unwanted", 1500)
    patterns = {"includePattern": r".*\.log", "ignorePattern": "skip.*"}
    running = agent(spool.conf(consumeOrder=order, recursiveDirectorySearch=True, **patterns))
    for name in ("a.log", "b.log", "sub/c.log"):
        running.wait_until(spool.completed(name))
    running.stop()
    assert spool.lines == list(lines)


def test_headers(agent, spool):
    path = spool.drop("f", b"x\n")
    running = agent(spool.conf({"type": "logger"}, fileHeader=True, basenameHeader=True))
    running.wait_until(spool.completed("f"))
    (line,) = running.logged
    assert f"file={path}" in line
    assert "basename=f" in line


def test_many_files_are_deleted_once_delivered(agent, spool):
    names = [f"{number:03}" for number in range(300)]
    for name in names:
        spool.drop(name, name.encode(), 1000)
    agent(spool.conf(deletePolicy="immediate")).wait_until(
        lambda: not any(spool.folder.glob("[0-9]*"))
    )
    assert spool.lines == names


def test_a_tracked_file_keeps_its_name_and_is_sent_once(agent, spool):
    path = spool.drop("f", b"1\n")
    running = agent(spool.conf(trackingPolicy="tracker_dir"))
    running.wait_until(spool.completed(".flumespool/f"))
    running.stop()
    spool.drop("g", b"2\n")
    running.start().wait_until(spool.completed(".flumespool/g"))
    assert (spool.lines, path.exists()) == (["1", "2"], True)


def test_a_file_is_not_completed_while_its_sink_is_down(agent, spool):
    path = spool.drop("f", b"1\n2\n")
    down = agent(spool.conf({"type": "avro", "hostname": "127.0.0.1", "port": free_port()}))
    down.wait_for_log("refused")
    down.kill()
    assert path.exists()
    agent(spool.conf()).wait_until(spool.completed("f"))
    assert spool.lines == ["1", "2"]


def test_a_file_that_is_being_written_waits(agent, spool):
    with (spool.folder / "a").open("wb", buffering=0) as file:
        file.write(b"first ha")
        spool.drop("b", b"other\n")
        running = agent(spool.conf())
        running.wait_until(spool.completed("b"))
        file.write(b"lf\n")
    running.wait_until(spool.completed("a"))
    assert spool.lines == ["other", "first half"]


def test_a_file_that_is_opened_again_is_not_completed_under_its_writer(agent, spool):
    port = free_port()
    path = spool.drop("a", b"1\n")
    spool.drop("b", b"other\n")
    spool.drop("c", b"\xff\n")
    running = agent(spool.conf(avro.sink(port), deletePolicy="immediate"))
    running.wait_for_log("c is left unfinished")  # so a and b have been read
    collector = flow(sources={"r1": avro.source(port)}, sinks={"k1": roll_sink(spool.out)})
    with path.open("ab") as file:
        agent(collector)
        running.wait_until(lambda: not (spool.folder / "b").exists())
        file.write(b"2\n")
    running.wait_until(lambda: sorted(spool.lines) == ["1", "2", "other"])


@pytest.mark.parametrize(
    ("mended", "then"), [(b"1\n2\n3\n", ["3"]), (b"7\n8\n9\n", ["7", "8", "9"])]
)
def test_a_bad_file_holds_up_no_other_and_resumes_only_if_the_same(agent, spool, mended, then):
    path = spool.drop("a", b"1\n2\n\xff\n", 1000)
    spool.drop("b", b"other\n")
    running = agent(spool.conf())
    running.wait_until(spool.completed("b"))
    assert running.stop().err.count("byte 4 is not UTF-8") == 1
    path.write_bytes(mended)
    running.start().wait_until(spool.completed("a"))
    assert spool.lines == ["1", "2", "other", *then]


def test_a_completed_file_is_never_replaced(agent, spool):
    earlier = spool.drop("f.COMPLETED", b"earlier\n")
    path = spool.drop("f", b"later\n")
    running = agent(spool.conf())
    running.wait_for_log("f.COMPLETED exists")
    running.stop()
    running.start().wait_for_log("f.COMPLETED exists")
    assert earlier.read_bytes() == b"earlier\n"
    earlier.unlink()
    running.wait_until(lambda: not path.exists())
    assert spool.lines == ["later"]


def test_mistakes_are_named(tmp_path, spool):
    conf = spool.conf(includePattern="*.log", inputCharset="UTF-9", batchSize=5000)
    result = check(tmp_path, conf, status=2)
    for words in ("write .* for any text", "'UTF-9' is not a character set", "transactionCapacity"):
        assert words in result.out + result.err


@pytest.mark.parametrize(
    "pattern",
    [{"includePattern": "(a|aa)+b?|ok"}, {"ignorePattern": "(a|aa)+b?"}],
    ids=["in", "out"],
)
def test_a_name_at_the_match_limit_is_left_aloud(agent, spool, pattern):
    endless = spool.drop("a" * 60 + "!b", b"unsure", 1000)
    spool.drop("ok", b"sure", 2000)
    running = agent(spool.conf(**pattern))
    running.wait_until(spool.completed("ok"))
    assert running.stop().err.count("its name cannot be matched") == 1
    assert endless.exists()
    assert spool.lines == ["sure"]
