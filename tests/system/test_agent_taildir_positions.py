"""The TAILDIR source: restarts and the position file."""

import json
import os

import pytest

from support import avro, free_port
from support.agent import Agent, roll_sink
from support.batches import crc32c
from support.tailing import numbered


@pytest.mark.parametrize("end", [Agent.stop, Agent.kill])
def test_a_half_written_line_stays_whole(tail, end):
    tail.append("whole\nfirst half")
    tail.start()
    tail.agent.wait_until(lambda: tail.settled() == 6)
    end(tail.agent)
    tail.agent.start()
    tail.append(", second half\n")
    tail.finish(["whole", "first half, second half"])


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


def test_skip_to_end_spares_a_truncated_file_whose_slot_a_kill_took(tail):
    tail.append("")
    tail.start(skipToEnd=True, writePosInterval=3_600_000)
    tail.append(["one"])
    tail.agent.wait_until(lambda: tail.settled() == 4)
    tail.truncate()
    tail.agent.wait_for_log("was truncated or replaced")
    tail.agent.kill()
    os.truncate(tail.tally, 64)  # the old slot is dropped, and the new one not yet written
    tail.append(["two"])
    tail.agent.start()
    tail.finish(["one", "two"])


def test_the_tally_outlasts_two_saves_that_do_not_end(tail):
    tail.start(".*", writePosInterval=3_600_000)
    tail.append(["one"])
    tail.agent.wait_until(lambda: tail.settled() == 4)
    tail.agent.kill()
    # The first was killed after its rename, so the header still names an earlier file too.
    stored = tail.tally.read_bytes()
    header = stored[:8] + b"past" + stored[12:60]
    tail.tally.write_bytes(header + crc32c(header).to_bytes(4, "big") + stored[64:])
    # The second stops before its rename.
    draft = tail.positions.with_suffix(".json.tmp")
    draft.mkdir()
    tail.start(".*", options={"wait": False})
    tail.agent.wait_for_log("Is a directory")
    assert tail.agent.process.popen.wait() != 0
    draft.rmdir()
    tail.append(["two"])
    tail.start(".*")
    tail.finish(["one", "two"])


def test_two_sources_cannot_share_positions(tail, agent):
    tail.start()
    second = agent(tail.conf(), wait=False)
    second.wait_for_log("give each its own positionFile")
    assert second.process.popen.wait() != 0
