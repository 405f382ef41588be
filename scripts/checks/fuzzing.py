"""Runs every fuzz target, or those named, on a corpus that grows from run to run."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from checks.builds import FUZZ, BuildError
from checks.runner import CORES, OUTPUT, ROOT, Command

_SOURCES = ROOT / "tests/fuzz"


def corpora(name: str, corpus: Path) -> list[Path]:
    """Returns libFuzzer's arguments: `corpus`, which it adds to, and the target's seeds if any."""
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = _SOURCES / "seeds" / name
    return [corpus, seeds] if seeds.is_dir() else [corpus]


@dataclass(frozen=True)
class _Outcome:
    name: str
    log: Path
    passed: bool
    cpu_seconds: float  # less than its time where targets share a core

    def row(self) -> str:
        text = self.log.read_text(errors="replace")
        inputs = _last(r"stat::number_of_executed_units: (\d+)", text)
        edges, kept = _last(r" cov: (\d+)", text), _last(r" corp: (\d+)", text)
        verdict = "ok" if self.passed else f"FAILED: see {self.log}"
        return f"{self.name:16}{inputs:>12}{edges:>8}{kept:>8}{self.cpu_seconds:>8.0f}  {verdict}"


def _last(pattern: str, text: str) -> str:
    return ["-", *map(str, re.findall(pattern, text))][-1]


def _fuzz(tree: Path, folder: Path, seconds: int, name: str) -> _Outcome:
    command: Command = [
        tree / f"fuzz/fuzz_{name}",
        f"-max_total_time={seconds}",
        "-timeout=60",
        "-print_final_stats=1",
        f"-artifact_prefix={folder / name}-",
        *corpora(name, folder / name),
    ]
    log = folder / f"{name}.log"
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as target:
        _, status, usage = os.wait4(target.pid, 0)
        target.returncode = os.waitstatus_to_exitcode(status)
    return _Outcome(name, log, target.returncode == 0, usage.ru_utime + usage.ru_stime)


def _parse_arguments() -> argparse.Namespace:
    known = sorted(path.stem.removeprefix("fuzz_") for path in _SOURCES.glob("fuzz_*.c"))
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(known))
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    parser.add_argument("--jobs", type=int, default=CORES, help="targets at once (one a core)")
    parser.add_argument(
        "--corpus",
        type=Path,
        default=OUTPUT / "corpus",
        help="the folder for inputs, logs and findings (default: build-check/corpus)",
    )
    parser.add_argument(
        "--build", type=Path, help="use this tree instead of making build-check/fuzz"
    )
    args = parser.parse_args()
    if args.seconds < 1 or args.jobs < 1:
        parser.error("--seconds and --jobs must be at least 1")
    args.names = list(dict.fromkeys(name.removeprefix("fuzz_") for name in args.names)) or known
    for name in args.names:
        if name not in known:
            parser.error(f"no target '{name}'; choose from {', '.join(known)}")
    return args


def main() -> int:
    """Returns the exit status of scripts/fuzz."""
    args = _parse_arguments()
    tree = args.build or FUZZ.compile()
    print(f"{'Target':16}{'Inputs':>12}{'Edges':>8}{'Corpus':>8}{'CPU s':>8}", flush=True)
    failed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for outcome in pool.map(partial(_fuzz, tree, args.corpus, args.seconds), args.names):
            print(outcome.row(), flush=True)
            failed += not outcome.passed
    print(f"\n{len(args.names) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError:
        sys.exit(1)
    except OSError as error:
        sys.exit(f"scripts/fuzz: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
