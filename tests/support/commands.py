"""Runs the built commands, and other programs, in the foreground or the background."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from ktdev.wait import wait_until
from support import sanitizers

ROOT = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("KT_BUILD_DIR") or ROOT / "build").resolve()
TIMEOUT_S = 120


def build_setting(name):
    """Returns a value from the build tree's CMake cache."""
    cache = (BUILD_DIR / "CMakeCache.txt").read_text()
    return re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[1]


def rdkafka_version():
    """Returns the version of the librdkafka that the commands were built with, as a tuple."""
    return tuple(map(int, re.findall(r"\d+", build_setting("rdkafka_VERSION"))))


def command_path(name):
    """Returns a built command or test driver. Other names, such as `kcat`, are left to $PATH."""
    for folder in ("bin", "tests/bin"):
        if (path := BUILD_DIR / folder / name).is_file():
            return path
    if str(name).startswith("kt-"):
        pytest.fail(f"{name} is not in {BUILD_DIR}; build it, or set KT_BUILD_DIR", pytrace=False)
    return name


@dataclass(frozen=True, repr=False)
class Result:
    """How a program ended. `stdout` and `stderr` are bytes; `out`, `err` and `lines` are text."""

    command: list[str]
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self):
        return self.stdout.decode(errors="replace")

    @property
    def err(self):
        return self.stderr.decode(errors="replace")

    @property
    def lines(self):
        """The lines of stdout, split at LF only."""
        return self.out.removesuffix("\n").split("\n") if self.stdout else []

    def __repr__(self):
        words = (word if len(word) < 200 else word[:40] + "..." for word in self.command)
        return (
            f"{shlex.join(words)}\nended with status {self.status}\n"
            f"--- stdout\n{self.out[-2000:]}\n--- stderr\n{self.err[-6000:]}"
        )

    def expect(self, status):
        """Fails the test on a sanitizer's report or another status; None accepts any status."""
        __tracebackhide__ = True
        if self.status == sanitizers.EXIT_STATUS:
            pytest.fail(f"a sanitizer stopped {self}\n{sanitizers.take_reports()}")
        if status is not None and self.status != status:
            pytest.fail(f"expected status {status}, but {self}")
        return self


class Process:
    """A program in the background. Its output goes to files, so it never blocks on a full pipe.

    `stdin` is a pipe unless given. `env` adds to the environment. Other keywords go to Popen,
    which is `popen`; a `stdout` or `stderr` given there is the caller's to read.
    """

    def __init__(self, name, *arguments, env=None, **options):
        self.command = [str(word) for word in (command_path(name), *arguments)]
        self._captures = {
            stream: tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
            for stream in ("stdout", "stderr")
        }
        options = {"stdin": subprocess.PIPE, **self._captures, **options}
        self.popen = subprocess.Popen(self.command, env=os.environ | (env or {}), **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.popen:
            self.popen.kill()
        for capture in self._captures.values():
            capture.close()

    @property
    def running(self):
        return self.popen.poll() is None

    def snapshot(self):
        """Returns the output so far; the status is None while it runs."""
        status = self.popen.poll()
        descriptors = (capture.fileno() for capture in self._captures.values())
        outputs = (os.pread(fd, os.fstat(fd).st_size, 0) for fd in descriptors)
        return Result(self.command, status, *outputs)

    def write(self, data):
        """Sends bytes or text to its stdin at once."""
        self.popen.stdin.write(_as_bytes(data))
        self.popen.stdin.flush()

    def wait_for(self, condition, timeout=TIMEOUT_S):
        """Waits until `condition(snapshot)` holds, and fails if the program ends first."""
        __tracebackhide__ = True
        try:
            wait_until(lambda: not self.running or condition(self.snapshot()), timeout=timeout)
        except TimeoutError:
            pytest.fail(f"the awaited output did not come in {timeout} s: {self.snapshot()}")
        result = self.snapshot().expect(None)
        if not condition(result):
            pytest.fail(f"the awaited output never came: {result}")
        return result

    def finish(self, status=0, *, input=None, timeout=TIMEOUT_S):
        """Sends `input`, closes stdin, waits for the exit and checks its status."""
        __tracebackhide__ = True
        if self.popen.stdin and self.popen.stdin.closed:
            self.popen.stdin = None
        try:
            self.popen.communicate(_as_bytes(input), timeout)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
            pytest.fail(f"killed after {timeout} s: {self.snapshot()}")
        return self.snapshot().expect(status)

    def stop(self, signum=signal.SIGTERM, status=None, timeout=TIMEOUT_S):
        """Sends a signal and waits for the exit. Stdin stays open, so only the signal ends it."""
        __tracebackhide__ = True
        self.popen.send_signal(signum)
        self.wait_for(lambda result: result.status is not None, timeout)
        return self.snapshot().expect(status)


def run(name, *arguments, input=None, status=0, timeout=TIMEOUT_S, **options):
    """Runs a program to its end and checks its status. Other keywords are those of Process."""
    __tracebackhide__ = True
    with Process(name, *arguments, **options) as process:
        return process.finish(status, input=input, timeout=timeout)


def _as_bytes(data):
    return data.encode() if isinstance(data, str) else data
