"""Running checks and counting their outcomes."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
OUTPUT = ROOT / "build-check"
CORES = len(os.sched_getaffinity(0))

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Tally:
    """How many checks or tests passed, failed and were skipped."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped
        )

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped}"


PASSED = Tally(passed=1)
FAILED = Tally(failed=1)


def check(name: str, command: Command) -> Tally:
    """Runs a command as one check, showing its output only if it fails."""
    done = subprocess.run(
        command,
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode == 0:
        return PASSED
    print(f"FAILED: {name}\n{done.stdout.decode(errors='replace')}", flush=True)
    return FAILED


def check_all(checks: Iterable[tuple[str, Command]]) -> Tally:
    """Runs named commands as checks, one a core."""
    with ThreadPoolExecutor(CORES) as pool:
        return sum(pool.map(lambda named: check(*named), checks), Tally())


def run_suite(command: Command, report: Path, env: dict[str, str] | None = None) -> Tally:
    """Runs a test runner in view, and counts the cases in the JUnit report that it writes."""
    report.unlink(missing_ok=True)
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | (env or {})) as suite:
        try:
            status = suite.wait()
        except KeyboardInterrupt:
            suite.wait()  # It got the signal too, and has servers to stop.
            raise
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    tally = sum(map(_outcome, cases), Tally())
    # A runner that crashed, or found no tests, has no failing case to show for it.
    return tally + FAILED if status != 0 and not tally.failed else tally


def _outcome(case: ElementTree.Element) -> Tally:
    notes = {child.tag for child in case}
    if notes & {"failure", "error"}:
        return FAILED
    return Tally(skipped=1) if "skipped" in notes else PASSED
