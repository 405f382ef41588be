"""The TAILDIR source: lines, rotation, restarts and the position file."""

import json
import os
import re
import resource
import shutil
import signal
import struct
from pathlib import Path

import pytest

from support import avro, free_port
from support.agent import Agent, check, flow, roll_sink, rolled_lines


def numbered(name, count, start=0):
    return [f"{name} line {number:06}" for number in range(start, start + count)]


class Tail:
    """A folder of logs, and an agent that copies their lines into another."""

    def __init__(self, folder, start_agent):
        self.folder = folder
        self.logs = folder / "logs"
        self.logs.mkdir()
        self.positions = folder / "state" / "positions.json"
        self.tally = folder / "state" / "positions.json.kt"
        self.agent = None
        self._start_agent = start_agent

    def conf(self, pattern=r"app\.log", sink=None, channel=None, **properties):
        source = {
            "type": "TAILDIR",
            "filegroups": "g",
            "filegroups.g": f"{self.logs}/{pattern}",
            "positionFile": self.positions,
        }
        return flow(
            sources={"r1": source | properties},
            channels=channel and {"c1": channel},
            sinks={"k1": sink or roll_sink(self.folder / "out", **{"kt.sync": "never"})},
        )

    def start(self, *arguments, options=None, **properties):
        self.agent = self._start_agent(self.conf(*arguments, **properties), **(options or {}))

    def reload(self, *arguments, **properties):
        self.agent.conf.write_text(self.conf(*arguments, **properties))
        os.kill(self.agent.pid, signal.SIGHUP)
        self.agent.wait_for_log("has reloaded")

    def append(self, content, name="app.log"):
        text = content if isinstance(content, str) else "".join(f"{line}\n" for line in content)
        with (self.logs / name).open("ab") as log:
            log.write(text.encode(errors="surrogateescape"))

    def rename(self, name="app.log.1"):
        (self.logs / "app.log").rename(self.logs / name)

    def copy(self, name="app.log.1"):
        shutil.copyfile(self.logs / "app.log", self.logs / name)

    def truncate(self):
        os.truncate(self.logs / "app.log", 0)

    @property
    def lines(self):
        return rolled_lines(self.folder / "out")

    def wait(self, lines):
        self.agent.wait_until(lambda: set(lines) <= set(self.lines))

    def finish(self, lines):
        """Stops the agent, which must have delivered exactly these lines, in any order."""
        self.wait(lines)
        self.agent.stop()
        assert sorted(self.lines) == sorted(lines)

    def saved(self):
        return {Path(e["file"]).name: e["pos"] for e in json.loads(self.positions.read_text())}

    def settled(self):
        """The sum of the tally's positions."""
        slots = struct.iter_unpack(">?31xq24x", self.tally.read_bytes()[64:])
        return sum(pos for used, pos in slots if used)

    def write_flume_positions(self, *entries):
        """Each entry is the file's present name, its position, and its name at the time."""
        self.positions.parent.mkdir(exist_ok=True)
        positions = [
            {"inode": (self.logs / name).stat().st_ino, "pos": pos, "file": str(self.logs / then)}
            for name, pos, then in entries
        ]
        self.positions.write_text(json.dumps(positions))


@pytest.fixture
def tail(tmp_path, agent):
    return Tail(tmp_path, agent)


def test_lines_arrive_unchanged_and_in_order(tail):
    lines = ["", "a\rb", "nul\0 and \udcff", "x" * 700_000, *numbered("a", 20_000)]
    tail.append("dos\r\n")
    tail.append(lines)
    tail.append(["ignored"], "app.log.other")
    tail.start()
    tail.append(["later"])
    tail.finish(["dos", *lines, "later"])
    assert tail.lines == ["dos", *lines, "later"]
    log = tail.logs / "app.log"
    assert json.loads(tail.positions.read_text()) == [
        {"inode": log.stat().st_ino, "pos": log.stat().st_size, "file": str(log)}
    ]


def test_an_overlong_line_is_split(tail):
    tail.append("12345\r\n123456789ab\nend\n")
    tail.start(**{"kt.maxLineLength": 5})
    tail.finish(["12345", "12345", "6789a", "b", "end"])
    assert "longer than kt.maxLineLength" in tail.agent.log


def test_headers(tail):
    tail.append(["one", "two"])
    tail.append(["three"], "b.log")
    groups = {"filegroups": "g h", "filegroups.h": f"{tail.logs}/.*", "headers.g.team.name": "red"}
    tail.start(sink={"type": "logger"}, fileHeader=True, byteOffsetHeader=True, **groups)
    tail.agent.wait_until(lambda: len(tail.agent.logged) == 3)
    assert sorted(re.search("headers:{(.*)}.body", line)[1] for line in tail.agent.logged) == [
        f"file={tail.logs}/b.log, byteoffset=0",
        f"team.name=red, file={tail.logs}/app.log, byteoffset=0",
        f"team.name=red, file={tail.logs}/app.log, byteoffset=4",
    ]


def test_files_take_turns_oldest_first(tail):
    for age, name in enumerate("ab"):
        tail.append(numbered(name, 4), name)
        os.utime(tail.logs / name, (1000 - age, 1000 - age))
    tail.start(".", batchSize=1, maxBatchCount=2)
    tail.finish(numbered("a", 4) + numbered("b", 4))
    assert "".join(line[0] for line in tail.lines) == "bbaabbaa"


def rotate_by_rename(tail, name="app.log.1"):
    tail.rename(name)


def rotate_by_copy(tail, name="app.log.1"):
    tail.copy(name)
    tail.truncate()


@pytest.mark.parametrize("pattern", [r"app\.log", r"app\.log.*"])
@pytest.mark.parametrize("state", ["running", "stopped", "killed"])
@pytest.mark.parametrize("rotate", [rotate_by_rename, rotate_by_copy])
def test_rotation_loses_and_repeats_nothing(tail, rotate, state, pattern):
    # The new file outgrows the old position, so its size does not give it away.
    old, unread, new = numbered("old", 30), numbered("unread", 30), numbered("new", 100)
    tail.append(old)
    tail.start(pattern)
    tail.agent.wait_until(lambda: tail.settled() == (tail.logs / "app.log").stat().st_size)
    if state != "running":
        tail.agent.stop() if state == "stopped" else tail.agent.kill()
    tail.append(unread)
    rotate(tail)
    tail.append(new)
    if state != "running":
        tail.agent.start()
    tail.finish(old + unread + new)

    tail.append(["last"])
    tail.agent.start()
    tail.finish([*old, *unread, *new, "last"])


def test_a_writer_may_stay_with_the_renamed_or_deleted_file(tail):
    with (tail.logs / "app.log").open("w", buffering=1) as log:
        log.write("first\n")
        tail.start(maxBackoffSleep=20)
        tail.wait(["first"])
        tail.rename()
        log.write("renamed\n")
        tail.wait(["renamed"])
        (tail.logs / "app.log.1").unlink()
        tail.append(["successor"])
        tail.wait(["successor"])
        log.write("deleted\n")
        tail.finish(["first", "renamed", "successor", "deleted"])


def test_a_copy_seen_before_the_truncation_is_not_resent(tail):
    old = numbered("old", 30)
    tail.append(old)
    tail.start(r"app\.log.*")
    tail.wait(old)
    tail.copy()
    tail.append(["between"])
    tail.wait(["between"])
    tail.truncate()
    tail.append(["new"])
    tail.agent.wait_for_log("going on in its copy")
    tail.finish([*old, "between", "new"])


def test_the_hole_that_a_truncation_leaves_is_skipped(tail):
    old = numbered("old", 1000)
    with (tail.logs / "app.log").open("w") as log:
        print(*old, sep="\n", file=log, flush=True)
        tail.start()
        tail.wait(old)
        rotate_by_copy(tail)
        print("new", file=log)
    tail.finish([*old, "new"])


@pytest.mark.parametrize("pattern", [r"app\.log", r"app\.log.*"])
@pytest.mark.parametrize("rotate", [rotate_by_rename, rotate_by_copy])
def test_rotation_before_anything_was_delivered(tail, rotate, pattern):
    old, new = numbered("old", 30), numbered("new", 100)
    tail.append(old)
    tail.start(pattern, sink=avro.sink(free_port()), options={"drain_ms": 0})
    tail.agent.kill()
    rotate(tail)
    tail.append(new)
    tail.start(pattern)
    tail.finish(old + new)


@pytest.mark.parametrize("channel", ["memory", "file"])
@pytest.mark.parametrize("rotate", [rotate_by_rename, rotate_by_copy])
def test_rotation_races_the_reader(tail, rotate, channel):
    rounds, size = int(os.environ.get("KT_ROTATIONS", "20")), 2000
    tail.start(r"app\.log.*", channel={"type": channel, "capacity": 10_000})
    for turn in range(rounds):
        tail.append(numbered("a", size // 2, turn * size))
        if turn % 2 or rotate is rotate_by_copy:  # a copy is known by what was read
            tail.wait(numbered("a", 1, turn * size))
        tail.append(numbered("a", size // 2, turn * size + size // 2))
        rotate(tail, f"app.log.{turn}")
    tail.finish(numbered("a", rounds * size))


def test_files_that_say_the_same_are_each_sent(tail):
    lines = numbered("same", 30)
    tail.append(lines)
    tail.start(r".*\.log")
    tail.wait(lines)
    tail.copy("other.log")
    tail.copy("app2.log")
    tail.agent.wait_until(lambda: len(tail.lines) == 90)
    tail.finish(lines * 3)


def test_truncation_without_a_copy_is_reported(tail):
    tail.append(["before"])
    tail.start()
    tail.wait(["before"])
    tail.truncate()
    tail.append(["afterwards"])
    tail.finish(["before", "afterwards"])
    assert "no copy is in sight" in tail.agent.log


@pytest.mark.parametrize("how", ["rewritten", "recreated"])
def test_a_recycled_inode_is_read_from_the_start(tail, how):
    banner = numbered("banner", 30)
    first, second = banner + numbered("one", 30), banner + numbered("two", 60)
    tail.append(first)
    tail.start()
    tail.finish(first)
    # Most file systems hand the inode out again; rewriting keeps it on all of them.
    tail.truncate() if how == "rewritten" else (tail.logs / "app.log").unlink()
    tail.append(second)
    tail.agent.start()
    tail.finish(first + second)


@pytest.mark.parametrize("end", [Agent.stop, Agent.kill])
def test_a_half_written_line_stays_whole(tail, end):
    tail.append("whole\nfirst half")
    tail.start()
    tail.agent.wait_until(lambda: tail.settled() == 6)
    end(tail.agent)
    tail.agent.start()
    tail.append(", second half\n")
    tail.finish(["whole", "first half, second half"])


def test_an_idle_file_gives_up_its_last_line_and_is_forgotten_once_gone(tail):
    tail.append("no line feed")
    tail.start(idleTimeout=50, maxBackoffSleep=20, writePosInterval=10)
    tail.agent.wait_until(lambda: tail.saved() == {"app.log": 12})
    (tail.logs / "app.log").unlink()
    tail.agent.wait_until(lambda: tail.saved() == {})
    tail.finish(["no line feed"])


def test_progress_waits_for_the_sink(tail):
    lines = numbered("a", 500)
    tail.append(lines)
    down = {"type": "avro", "hostname": "127.0.0.1", "port": free_port()}
    tail.start(sink=down, channel={"type": "memory"}, options={"drain_ms": 0})
    tail.agent.wait_for_log("sink k1")
    tail.agent.stop()
    assert tail.saved() == {"app.log": 0}
    tail.start()
    tail.finish(lines)


def test_a_kill_repeats_only_the_batches_in_flight(tail):
    lines, kills = numbered("a", 100_000), 5
    tail.append(lines)
    # file_roll commits up to 64 of its batches at once, and they may end within one of ours.
    in_flight = 64 * 10 + 100
    sink = roll_sink(tail.folder / "out", **{"kt.sync": "never", "sink.batchSize": 10})
    channel = {"type": "memory", "capacity": 20_000}
    tail.start(sink=sink, channel=channel, writePosInterval=3_600_000)
    for _ in range(kills):
        tail.agent.kill()
        tail.agent.start()
    tail.wait(lines[-1:])
    tail.agent.stop()
    assert set(tail.lines) >= set(lines)
    assert len(tail.lines) - len(lines) <= kills * in_flight


def test_flumes_positions_are_picked_up(tail):
    for name in ["app.log", "app.log.1", "app.log.2", "gone"]:
        tail.append(["sent", f"rest of {name}"], name)
    tail.write_flume_positions(
        ("app.log", 5, "app.log"),
        ("app.log.1", 500, "app.log.1"),
        ("app.log.2", 3, "deleted.log"),
        ("gone", 5, "app.log.3"),
    )
    tail.start(r"app\.log.*")
    rests = [f"rest of {name}" for name in ["app.log", "app.log.1", "app.log.2", "gone"]]
    tail.finish(["sent", "sent", *rests])
    assert tail.agent.log.count("does not fit") == 2


def test_an_edited_or_removed_position_file_is_obeyed(tail):
    tail.append(["one", "two"])
    tail.start()
    tail.finish(["one", "two"])
    tail.write_flume_positions(("app.log", 4, "app.log"))
    tail.append(["three"])
    tail.agent.start()
    tail.finish(["one", "two", "two", "three"])
    tail.positions.unlink()
    tail.append(["four"])
    tail.agent.start()
    tail.finish(["one", "two", "two", "three", "one", "two", "three", "four"])


@pytest.mark.parametrize(
    ("file", "offset", "message", "repeated"),
    [
        ("positions", 0, "using those in the .kt file", []),
        ("tally", 9, "", []),
        ("tally", 100, "1 damaged positions", ["one"]),
    ],
)
def test_damaged_positions_lose_nothing(tail, file, offset, message, repeated):
    tail.start(skipToEnd=True)
    tail.append(["one"])
    tail.finish(["one"])
    with getattr(tail, file).open("r+b") as damaged:
        damaged.seek(offset)
        damaged.write(b"???")
    tail.append(["two"])
    tail.agent.start()
    tail.finish(["one", "two", *repeated])
    assert message in tail.agent.log


def test_the_position_file_is_replaced_not_overwritten(tail):
    name = 'odd "\\\n\u00e9.log'
    tail.append(["one"], name)
    tail.start("(?s).*", writePosInterval=10)
    tail.agent.wait_until(lambda: tail.saved() == {name: 4})
    with tail.positions.open() as earlier:
        tail.append(["two"], name)
        tail.agent.wait_until(lambda: tail.saved() == {name: 8})
        assert json.load(earlier)[0]["pos"] == 4


def test_skip_to_end_skips_only_what_was_there_at_first(tail):
    tail.append("old\nhalf")
    tail.start(".*", skipToEnd=True)
    tail.append(" a line\n")
    tail.append(["while running"], "b.log")
    tail.finish(["half a line", "while running"])
    tail.append(["while stopped"], "c.log")
    tail.agent.start()
    tail.finish(["half a line", "while running", "while stopped"])


def test_skip_to_end_spares_a_file_made_while_the_channel_was_full(tail):
    old = numbered("old", 500)
    channel = {"type": "file", "capacity": 100, "transactionCapacity": 100}
    down = avro.sink(free_port())
    tail.start(sink=down, channel=channel, skipToEnd=True, options={"drain_ms": 0})
    tail.append(old)
    tail.agent.wait_until(lambda: tail.settled() > 0)
    tail.rename()
    tail.append(["new"])
    made = (tail.logs / "app.log").stat().st_mtime_ns
    clock = tail.folder / "clock"
    tail.agent.wait_until(lambda: clock.touch() or clock.stat().st_mtime_ns > made)
    tail.agent.stop()
    tail.start(channel=channel, skipToEnd=True)
    tail.finish([*old, "new"])


def test_a_file_that_went_away_during_a_stop_is_reported(tail):
    tail.append(["one"])
    tail.start(idleTimeout=50, maxBackoffSleep=20)
    tail.finish(["one"])
    tail.append(["out of reach"])
    (tail.logs / "app.log").rename(tail.folder / "elsewhere")
    tail.agent.start()
    tail.agent.wait_for_log("went away while the agent was stopped: whatever followed byte 4")


FORGETFUL = {"idleTimeout": 50, "maxBackoffSleep": 20}


@pytest.mark.parametrize("closed", [False, True])
def test_a_reload_does_not_mourn_a_delivered_file_that_was_deleted_before(tail, closed):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))  # of which 8 may stay open

    names = [f"{number}.log" for number in range(12 if closed else 1)]
    for name in names:
        tail.append([name], name)
    tail.start(".*", options={"preexec_fn": limit})
    tail.agent.wait_until(lambda: tail.settled() == sum(len(name) + 1 for name in names))
    for name in names:
        (tail.logs / name).unlink()
    tail.reload(".*", **FORGETFUL)
    tail.agent.wait_until(lambda: tail.settled() == 0)
    tail.finish(names)
    assert "went away" not in tail.agent.log


def test_a_reload_reports_a_deleted_file_that_it_cuts_short(tail):
    tail.append("one\nhalf")
    tail.start()
    tail.wait(["one"])
    (tail.logs / "app.log").unlink()
    tail.reload(**FORGETFUL)
    tail.agent.wait_for_log("whatever followed byte 4 is gone")


def test_a_reload_to_another_folder_does_not_mourn_the_files_of_the_first(tail):
    tail.append(["one"])
    tail.start()
    tail.wait(["one"])
    tail.logs = tail.folder / "other"
    tail.logs.mkdir()
    tail.append(["second"])
    tail.reload(**FORGETFUL)
    tail.agent.wait_until(lambda: tail.settled() == len("second\n"))
    tail.finish(["one", "second"])
    assert "went away" not in tail.agent.log


def test_two_tiers_through_rotation_and_a_stop(tail, agent):
    port, lines = free_port(), numbered("a", 6000)
    sink = roll_sink(tail.folder / "out")
    collector = agent(flow(sources={"r1": avro.source(port)}, sinks={"k1": sink}))
    tail.append(lines[:2000])
    tail.start(sink=avro.sink(port))
    tail.wait(lines[:1])
    tail.agent.stop()
    tail.append(lines[2000:4000])
    rotate_by_copy(tail)
    tail.append(lines[4000:])
    tail.agent.start()
    tail.finish(lines)
    collector.stop()
    assert tail.lines == lines


def test_a_narrower_pattern_lets_files_go(tail):
    tail.append(["one"], "b.log")
    tail.start(".*")
    tail.finish(["one"])
    tail.append(["unwanted"], "b.log")
    tail.append(["two"])
    tail.start()
    tail.finish(["one", "two"])


def test_ten_thousand_files_within_the_descriptor_limit(tail):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    names = [f"{number}.log" for number in range(10_000)]
    for name in names:
        tail.append([name], name)
    tail.start(".*", options={"preexec_fn": limit})
    tail.wait(names)
    more = [f"more of {name}" for name in names[::100]]
    for name, line in zip(names[::100], more, strict=True):
        tail.append([line], name)
    tail.finish(names + more)
    assert len(tail.saved()) == 10_000


def test_two_sources_cannot_share_positions(tail, agent):
    tail.start()
    second = agent(tail.conf(), wait=False)
    second.wait_for_log("give each its own positionFile")
    assert second.process.popen.wait() != 0


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"pattern": "*.log"}, "not a regular expression"),
        ({"pattern": "absent/.*"}, "must exist"),
        ({"filegroups": "g h"}, "set filegroups.h"),
        ({"batchSize": 5000}, "transactionCapacity"),
    ],
)
def test_faults(tail, properties, message):
    assert message in check(tail.folder, tail.conf(**properties), status=2).err
    assert not tail.positions.parent.exists()


def test_a_name_at_the_match_limit_is_left_aloud(tail):
    tail.append(["unsure"], "a" * 60 + "!b")
    tail.append(["sure"], "aa")
    tail.start("(a|aa)+b?")
    tail.wait(["sure"])
    assert tail.agent.stop().err.count("its name cannot be matched") == 1
    assert tail.lines == ["sure"]
