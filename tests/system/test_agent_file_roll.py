"""The file_roll sink."""

import os
import re

import pytest

from support import avro, command_path, free_port
from support.agent import flow, roll_sink, rolled_lines
from support.events import put

FAILED = "the events stay in the channel"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sink(agent, out, tmp_path):
    """Starts an agent on tests/drivers/bad_disk.c, steered by files in `tmp_path`."""

    def start(properties=None, **options):
        port = free_port()
        properties = {"sink.pathManager.extension": "log"} | (properties or {})
        disk = {
            "LD_PRELOAD": str(command_path("bad_disk.so")),
            "BAD_DISK": str(tmp_path),
            "BAD_DISK_DATA": str(out),
            "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        }
        conf = flow(sources={"r1": avro.source(port)}, sinks={"k1": roll_sink(out, **properties)})
        running = agent(conf, env=disk, **options)
        running.put = lambda events: put(port, events)
        return running

    return start


def open_files(running):
    folder = f"/proc/{running.pid}/fd"
    return [os.path.realpath(f"{folder}/{name}") for name in os.listdir(folder)]


@pytest.mark.parametrize(("manager", "digits"), [("default", 13), ("rolltime", 14)])
def test_files_roll_and_none_is_empty(sink, out, manager, digits):
    names = {"sink.pathManager": manager, "sink.pathManager.prefix": "web-"}
    running = sink({"sink.rollInterval": 1} | names)
    running.put(["one"])
    running.wait_until(lambda: rolled_lines(out))
    running.wait_until(lambda: not any(path.startswith(f"{out}/") for path in open_files(running)))
    running.put(["two"])
    running.stop()
    paths = sorted(out.iterdir())
    assert [path.read_text() for path in paths] == ["one\n", "two\n"]
    for number, path in enumerate(paths, 1):
        assert re.fullmatch(rf"web-\d{{{digits}}}-{number}\.log", path.name)


def test_headers_and_text_without_newlines(sink, out):
    running = sink({"sink.serializer": "header_and_text", "sink.serializer.appendNewline": False})
    running.put([("a", {"k": "v", "l": "w"}), b"\xff"])
    running.stop()
    assert [path.read_bytes() for path in out.iterdir()] == [b"{k=v, l=w} a{} \xff"]


def test_a_failed_sync_commits_nothing(sink, out, tmp_path):
    running = sink()
    (tmp_path / "fail").touch()
    running.put(["one", "two"])
    assert "cannot sync" in running.wait_for_log(FAILED).err
    (tmp_path / "fail").unlink()
    running.stop()
    assert [path.read_text() for path in out.iterdir()] == ["one\ntwo\n"]


def test_sync_can_be_turned_off(sink, out, tmp_path):
    running = sink({"kt.sync": "never"})
    running.put(["one"])
    running.stop()
    assert rolled_lines(out) == ["one"]
    assert not (tmp_path / "syncs").exists()


def test_a_full_disk_leaves_no_part_of_an_event(sink, out, tmp_path):
    (tmp_path / "capacity").write_text("10")
    running = sink()
    running.put(["fits"])
    running.wait_until((tmp_path / "syncs").exists)
    running.put(["does not fit"])
    assert "No space left" in running.wait_for_log(FAILED).err
    (tmp_path / "capacity").unlink()
    running.stop()
    assert [path.read_text() for path in sorted(out.iterdir())] == ["fits\n", "does not fit\n"]


def test_a_deleted_file_and_folder_lose_no_later_event(sink, out):
    running = sink()
    running.put(["before"])
    running.wait_until(lambda: rolled_lines(out))
    next(out.iterdir()).unlink()
    out.rmdir()
    running.put(["after"])
    assert "was deleted" in running.wait_for_log(FAILED).err
    out.mkdir()
    running.stop()
    assert rolled_lines(out)[-1] == "after"
