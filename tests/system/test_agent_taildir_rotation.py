"""The TAILDIR source: files that are renamed, copied, truncated or deleted."""

import os
import resource

import pytest

from support import avro, free_port
from support.agent import flow, roll_sink
from support.tailing import numbered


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


def test_an_idle_file_gives_up_its_last_line_and_is_forgotten_once_gone(tail):
    tail.append("no line feed")
    tail.start(idleTimeout=50, maxBackoffSleep=20, writePosInterval=10)
    tail.agent.wait_until(lambda: tail.saved() == {"app.log": 12})
    (tail.logs / "app.log").unlink()
    tail.agent.wait_until(lambda: tail.saved() == {})
    tail.finish(["no line feed"])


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


@pytest.mark.parametrize("writer_stays", [True, False])
def test_letting_go_of_a_deleted_file_reports_its_writer(tail, writer_stays):
    with (tail.logs / "app.log").open("w", buffering=1) as log:
        log.write("one\n")
        tail.start()
        tail.wait(["one"])
        (tail.logs / "app.log").unlink()
        if not writer_stays:
            log.close()
        tail.finish(["one"])
    assert ("app.log is deleted but still open for writing" in tail.agent.log) == writer_stays


def test_a_reload_reports_a_deleted_file_that_it_cuts_short(tail):
    tail.append("one\nhalf")
    tail.start()
    tail.wait(["one"])
    (tail.logs / "app.log").unlink()
    tail.reload(**FORGETFUL)
    tail.agent.wait_for_log("whatever followed byte 4 is gone")


def test_a_file_that_grew_and_went_behind_a_stalled_source_is_reported(tail):
    channel = {"type": "file", "capacity": 101, "transactionCapacity": 100}
    down = avro.sink(free_port())
    tail.append(["one"])
    tail.start(".*", sink=down, channel=channel, options={"drain_ms": 0}, **FORGETFUL)
    tail.agent.wait_until(lambda: tail.settled() == 4 and not tail.holds("app.log"))
    tail.append(numbered("stall", 500), "other.log")
    tail.agent.wait_until(lambda: tail.settled() > 4)
    tail.append(["never seen"])
    (tail.logs / "app.log").unlink()
    tail.agent.stop()
    tail.start(".*", channel=channel, **FORGETFUL)
    tail.agent.wait_for_log("whatever followed byte 4 is gone")


def test_a_deleted_file_whose_lines_were_left_in_memory_is_reported(tail):
    down = avro.sink(free_port())
    tail.append(["one"])
    tail.start(".*", sink=down, options={"drain_ms": 0}, writePosInterval=10, **FORGETFUL)
    tail.agent.wait_for_log("sink k1")
    tail.agent.wait_until(lambda: not tail.holds("app.log"))
    (tail.logs / "app.log").unlink()
    for name in "abcd":  # so many listings go by without it
        tail.append([], name)
        tail.agent.wait_until(lambda name=name: name in tail.saved())
    tail.agent.stop()
    tail.start(".*", **FORGETFUL)
    tail.agent.wait_for_log("whatever followed byte 0 is gone")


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
