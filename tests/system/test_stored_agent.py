"""kt-agent goes on from the progress that earlier releases stored.

A copy of a file has another inode and birth time, so the tests put those, and nothing else, into
the stored records.
"""

import json
import re
import shutil
import struct

import pytest

from support import avro, free_port, run, samples
from support.batches import crc32c


@pytest.fixture
def restore(tmp_path):
    return lambda name: shutil.copytree(samples.SAMPLES / name, tmp_path, dirs_exist_ok=True)


def rebind(path, record_size, at, identity):
    """Overwrites part of the first record after the header, and renews its checksum."""
    data = bytearray(path.read_bytes())
    start, crc_at = record_size, 2 * record_size - 4
    assert data[crc_at : crc_at + 4] == struct.pack(">I", crc32c(data[start:crc_at]))
    data[start + at : start + at + len(identity)] = identity
    struct.pack_into(">I", data, crc_at, crc32c(data[start:crc_at]))
    path.write_bytes(data)


def delivered(running, last):
    """Stops the agent once its logger sink has shown `last`, and returns the bodies."""
    running.wait_until(lambda: any(last in line for line in running.logged))
    running.stop()
    assert "warning" not in running.log.lower()
    return [re.search(r"([a-z]+) *}$", line)[1] for line in running.logged]


def test_taildir_goes_on_from_its_tally(restore, agent, tmp_path):
    restore("taildir-1")
    log = tmp_path / "logs/app.log"
    born_ns = int(re.sub(r"\D", "", run("stat", "--format=%.9W", log).out))
    rebind(tmp_path / "positions.json.kt", 64, 8, struct.pack(">Qq", log.stat().st_ino, born_ns))
    assert delivered(agent(samples.TAILDIR_FLOW), "five") == ["five"]


def test_taildir_goes_on_from_its_position_file(restore, agent, tmp_path):
    restore("taildir-1")
    (tmp_path / "positions.json.kt").unlink()
    positions = tmp_path / "positions.json"
    (entry,) = json.loads(positions.read_text())
    positions.write_text(json.dumps([entry | {"inode": (tmp_path / "logs/app.log").stat().st_ino}]))
    assert delivered(agent(samples.TAILDIR_FLOW), "five") == ["three", "four", "five"]


def test_spooldir_skips_a_done_file_and_goes_on_in_a_begun_one(restore, agent, tmp_path):
    restore("spooldir-1")
    spool = tmp_path / "spool"
    inode = (spool / "begun.txt").stat().st_ino
    rebind(spool / ".flumespool/.kt-progress", 32, 0, struct.pack(">Q", inode))
    (spool / "newest.txt").write_text("last\n")
    assert delivered(agent(samples.SPOOLDIR_FLOW), "last") == ["three", "last"]


def test_the_hdfs_sink_finishes_what_its_journal_lists(restore, agent, tmp_path):
    restore("hdfs-journal-1")
    finished, unfinished = sorted(tmp_path.glob("out/*"))
    running = agent(samples.hdfs_flow(avro.source(free_port())))
    running.wait_for_log("finished ")
    running.stop()
    assert {path.name: path.read_text() for path in tmp_path.glob("out/*")} == {
        finished.name: "one\ntwo\nthree\n",
        unfinished.name.removesuffix(".tmp"): "four\nfive\n",
    }
    assert not list(tmp_path.glob("journal/*"))
