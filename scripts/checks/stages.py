"""Runs all the checks, or the stages named. A failed stage does not stop the later ones."""

import argparse
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from checks.builds import ASAN, FUZZ, RELEASE, TSAN, Build, BuildError
from checks.fuzzing import corpora
from checks.lint import lint
from checks.ports import arm64_build, current_librdkafka_build
from checks.runner import (
    CORES,
    FAILED,
    OUTPUT,
    PASSED,
    ROOT,
    Command,
    Tally,
    check,
    check_all,
    run_suite,
)

_FUZZ_LIMITS = ["-seed=1", "-runs=200000", "-max_total_time=2", "-timeout=20"]
# These tests mostly wait for Kafka, so it pays to run more of them than there are cores.
_PYTEST_WORKERS = min(CORES + 2, 8)
_PYTEST_TIMEOUT_S = 600


def _release() -> Tally:
    RELEASE.compile()
    return PASSED


def _ctest(build: Build, *selection: str) -> Tally:
    report = OUTPUT / f"{build.name}.xml"
    options = ["--output-on-failure", "--no-tests=error", f"-j{CORES}", *selection]
    command: Command = ["ctest", "--test-dir", build.compile(), "--output-junit", report, *options]
    return run_suite(command, report)


def _fuzz_command(fuzzer: Path) -> Command:
    name = fuzzer.name.removeprefix("fuzz_")
    # libFuzzer adds to the first corpus. Starting it empty makes every run the same.
    corpus = FUZZ.folder / "corpus" / name
    shutil.rmtree(corpus, ignore_errors=True)
    inputs = corpora(name, corpus)
    return [fuzzer, *_FUZZ_LIMITS, "-verbosity=0", f"-artifact_prefix={corpus}-", *inputs]


def _fuzz() -> Tally:
    fuzzers = sorted(FUZZ.compile().glob("fuzz/fuzz_*"))
    if not fuzzers:
        print(f"FAILED: no fuzz targets in {FUZZ.folder}/fuzz")
        return FAILED
    return check_all((fuzzer.name, _fuzz_command(fuzzer)) for fuzzer in fuzzers)


def _pytest(*suites: str, workers: int = _PYTEST_WORKERS, build: Build = ASAN) -> Tally:
    report = OUTPUT / f"{suites[0]}.xml"
    command = [
        "pytest",
        "--quiet",
        f"--numprocesses={workers}",
        "--dist=loadgroup",
        f"--timeout={_PYTEST_TIMEOUT_S}",
        "--durations=5",
        f"--junit-xml={report}",
        *(f"tests/{suite}" for suite in suites),
    ]
    return run_suite(command, report, {"KT_BUILD_DIR": str(build.compile())})


def _abi() -> Tally:
    return check("libkt's ABI", ["scripts/abi", RELEASE.compile() / "lib/libkt.so"])


def _demo() -> Tally:
    return check("the demo", ["env", f"KT_BUILD_DIR={RELEASE.compile()}", "scripts/demo"])


def _current_librdkafka() -> Tally:
    build = current_librdkafka_build()
    tally = _ctest(build) + _pytest("interop", "system", build=build)
    return tally + _pytest("faults", workers=0, build=build)


_STAGES: dict[str, tuple[str, Callable[[], Tally]]] = {
    "lint": ("format, clang-tidy, ruff, mypy and shellcheck", partial(lint, [ROOT])),
    "build": ("the optimised build, with warnings as errors", _release),
    "abi": ("libkt and its headers against what was released", _abi),
    "unit": ("unit tests under ASan and UBSan", partial(_ctest, ASAN)),
    "threads": ("threaded unit tests under TSan", partial(_ctest, TSAN, "-L", "threaded")),
    "fuzz": ("a short seeded run of each fuzz target", _fuzz),
    "demo": ("scripts/demo with the optimised build", _demo),
    "packages": (
        "the Debian packages, and libkt through FetchContent",
        partial(_pytest, "packages", workers=2, build=RELEASE),
    ),
    "system": ("the sanitized commands against a broker", partial(_pytest, "system")),
    "interop": ("the same beside Kafka's own tools and clients", partial(_pytest, "interop")),
    # Alone: its producers keep their pace, so on a busy machine the brokers would never catch up.
    "faults": (
        "both engines through faults of three brokers",
        partial(_pytest, "faults", workers=0),
    ),
    "arm64": ("unit tests for arm64, under qemu", lambda: _ctest(arm64_build())),
    "current-librdkafka": (
        "unit, system, interop and faults with clang and a current librdkafka",
        _current_librdkafka,
    ),
}
_ONLY_WHEN_NAMED = ("arm64", "current-librdkafka")


def _plan(names: list[str]) -> dict[str, Callable[[], Tally]]:
    names = names or [name for name in _STAGES if name not in _ONLY_WHEN_NAMED]
    plan = {name: stage for name, (_, stage) in _STAGES.items() if name in names}
    if "system" in plan and "interop" in plan:
        # In one run they share their clusters, and the quick tests fill the slow ones' waits.
        del plan["system"], plan["interop"]
        plan["system, interop"] = partial(_pytest, "interop", "system")
    return plan


def _parse_arguments() -> list[str]:
    summaries = (f"  {name:18} {summary}" for name, (summary, _) in _STAGES.items())
    note = f"\n{' and '.join(_ONLY_WHEN_NAMED)} run only when named.\n"
    parser = argparse.ArgumentParser(
        prog="scripts/test",
        description=__doc__,
        epilog="\n".join(["stages:", *summaries, note, "example:", "  scripts/test lint unit"]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("stages", nargs="*", metavar="STAGE")
    names: list[str] = parser.parse_args().stages
    for name in names:
        if name not in _STAGES:
            parser.error(f"no stage '{name}'; choose from {', '.join(_STAGES)}")
    return names


def main() -> int:
    """Returns the exit status of scripts/test."""
    total = Tally()
    rows = []
    for name, stage in _plan(_parse_arguments()).items():
        print(f"== {name}", flush=True)
        started = time.monotonic()
        try:
            tally = stage()
        except BuildError:
            tally = FAILED
        total += tally
        verdict = "FAILED" if tally.failed else "ok" if tally.passed else "skipped"
        rows.append(f"{name:18} {verdict:8} {time.monotonic() - started:4.0f} s  ({tally})")
    print("", *rows, "", total, sep="\n")
    return 1 if total.failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
