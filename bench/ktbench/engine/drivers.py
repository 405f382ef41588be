"""The programs in bench/engine/, which live for a whole run so that their compilers stay warm.

A driver gets the payload's file as its argument, and a job on a line of stdin:

    MODE BOOTSTRAP TOPIC PARTITIONS SIZE KEYED THREADS PACE WARM_MS TIMED_MS [NAME VALUE]...

It opens a producer and sends one record. On each further line it takes the next step: sending for
WARM_MS, sending for TIMED_MS, closing. After every step it waits for all reports, and then prints
the records sent in that step, those acknowledged in the job, and the p50 and p99 latency in ns.
"""

import select
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ktbench.engine.results import Run
from ktbench.measure import cpu_seconds, installed
from ktdev.cache import cache_dir, locked
from ktdev.errors import DevError
from ktdev.java import program_command, run_step

SOURCES = Path(__file__).resolve().parents[2] / "engine"
_PATIENCE_S = 120


def command_of(driver: str, build: Path) -> list[str]:
    """Returns the command line of the driver in c, java or go, building it if need be."""
    if driver == "c":
        return [str(build / "bench/engine_driver")]
    if driver == "java":
        java, *rest = program_command(SOURCES / "EngineDriver.java", quick=False)
        heap = ["-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"]
        return [java, *heap, "-XX:-UseDynamicNumberOfCompilerThreads", *rest]
    program = cache_dir("go") / "engine_driver"
    with locked(program):
        compile_it = [installed("go"), "build", "-buildvcs=false", "-o", str(program)]
        run_step(compile_it, "go build", SOURCES / "franz")
    return [str(program)]


def compiler_seconds(pid: int) -> float:
    """Returns the CPU time so far of a JVM's compiler threads; 0 for any other process."""
    nanoseconds = 0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            if (thread / "comm").read_text().startswith(("C1 Compiler", "C2 Compiler")):
                nanoseconds += int((thread / "schedstat").read_text().split()[0])
    return nanoseconds / 1e9


class Driver:
    """A running driver. Its time and CPU are taken from outside, alike for every language."""

    def __init__(self, name: str, command: list[str]) -> None:
        self._name = name
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def close(self) -> None:
        """Ends the process."""
        with self._process:
            self._process.kill()

    def run(self, job: Sequence[object], timed_ms: int) -> tuple[Run, int]:
        """Returns the timed step's figures, and the records of the whole job."""
        patience = _PATIENCE_S + timed_ms / 1000
        sent = self._step(" ".join(map(str, job)), patience)[0] + self._step("warm", patience)[0]
        pid = self._process.pid
        compiler, cpu, started = compiler_seconds(pid), cpu_seconds(pid), time.perf_counter()
        records, acknowledged, p50, p99 = self._step("go", patience)
        seconds, cpu = time.perf_counter() - started, cpu_seconds(pid) - cpu
        compiler = compiler_seconds(pid) - compiler
        self._step("close", patience)
        if acknowledged != sent + records:
            raise DevError(f"{job[0]} sent {sent + records}, but {acknowledged} were acknowledged")
        return Run(records, seconds, cpu - compiler, p50 / 1e3, p99 / 1e3, compiler), acknowledged

    def _step(self, line: str, patience: float) -> list[int]:
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):  # The missing answer tells of it.
            self._process.stdin.write(f"{line}\n".encode())
        if not select.select([self._process.stdout], [], [], patience)[0]:
            raise DevError(f"the {self._name} driver did not answer: {line}")
        if not (answer := self._process.stdout.readline()):
            raise DevError(f"the {self._name} driver ended with status {self._process.wait()}")
        return [int(word) for word in answer.split()]
