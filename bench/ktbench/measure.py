"""One run of one program: its wall time, CPU time and peak memory."""

import os
import re
import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ktdev.errors import DevError

Command = Sequence[str | int | Path]


@dataclass(frozen=True)
class Sample:
    """What a run cost. `records` is how many it was seen to move; 0 if it moves none."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    records: int = 0

    @property
    def speed(self) -> float:
        """Records a second, or runs a second if it moves none."""
        return (self.records or 1) / self.seconds


def installed(name: str) -> str:
    """Returns the path of a program from the distribution."""
    if path := shutil.which(name):
        return path
    raise DevError(f"the benchmarks need '{name}'; install the package of that name")


def output_of(command: Command) -> str:
    """Runs a command that is not being measured, and returns what it prints."""
    return _run(command, subprocess.PIPE)


def measure(command: Command, output: Path | None = None) -> Sample:
    """Runs a command, which must succeed, with its stdout going to `output`."""
    with tempfile.NamedTemporaryFile("r") as peak, open(output or os.devnull, "wb") as stdout:
        # A child's peak starts at its parent's, so the small GNU time has to be that parent.
        wrapped: Command = [installed("time"), "--format=%M", f"--output={peak.name}", *command]
        cpu_before = _cpu_of_children()
        started = time.perf_counter()
        _run(wrapped, stdout.fileno())
        seconds = time.perf_counter() - started
        return Sample(seconds, _cpu_of_children() - cpu_before, int(peak.read()) * 1024 / 1e6)


def cpu_seconds(pid: int) -> float:
    """Returns the CPU time so far of all the threads of a running process."""
    return time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid() gives.


def megabytes(pid: int, field: str) -> float:
    """Returns VmRSS, a running process's resident memory, or VmHWM, the peak of that."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(command: Command, stdout: int) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise DevError(f"{shlex.join(words)} failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout
