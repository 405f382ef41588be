"""A TAILDIR source as the tests see it."""

import json
import os
import shutil
import signal
import struct
from pathlib import Path

from support.agent import flow, roll_sink, rolled_lines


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

    def holds(self, name):
        """Whether the agent has that log open."""
        descriptors = Path(f"/proc/{self.agent.pid}/fd").iterdir()
        return str((self.logs / name).resolve()) in map(os.path.realpath, descriptors)

    def write_flume_positions(self, *entries):
        """Each entry is the file's present name, its position, and its name at the time."""
        self.positions.parent.mkdir(exist_ok=True)
        positions = [
            {"inode": (self.logs / name).stat().st_ino, "pos": pos, "file": str(self.logs / then)}
            for name, pos, then in entries
        ]
        self.positions.write_text(json.dumps(positions))
