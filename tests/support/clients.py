"""The command lines of the clients that are neither Java nor built with kt."""

import re
import shutil

import pytest

from ktdev.cache import cache_dir, locked
from support.commands import ROOT, run

_GO_MODULE = ROOT / "tests/interop/go"
_SYSTEM_PYTHON = "/usr/bin/python3"  # The one that sees the distribution's packages.


def kafka_python_command():
    """Returns tests/interop/python/round_trip.py, or skips the test without kafka-python."""
    imports = (_SYSTEM_PYTHON, "-c", "import kafka, lz4, snappy, zstandard")
    if not shutil.which(_SYSTEM_PYTHON) or run(*imports, status=None).status != 0:
        pytest.skip("needs python3-kafka, python3-lz4, python3-snappy and python3-zstandard")
    return [_SYSTEM_PYTHON, ROOT / "tests/interop/python/round_trip.py"]


def franz_go_command():
    """Builds tests/interop/go, or skips the test: distributions' Go is too old for franz-go."""
    needed = _go_version((_GO_MODULE / "go.mod").read_text())
    if not shutil.which("go") or _go_version(run("go", "version").out) < needed:
        pytest.skip(f"franz-go needs Go {needed[0]}.{needed[1]} or later")
    program = cache_dir("go") / "round_trip"
    with locked(program):
        unoptimised = "-gcflags=all=-N -l -dwarf=false"  # Compiles sooner.
        run(
            "go",
            "build",
            "-buildvcs=false",
            unoptimised,
            "-o",
            program,
            cwd=_GO_MODULE,
            timeout=500,
        )
    return [program]


def _go_version(text):
    return tuple(map(int, re.search(r"\bgo ?(\d+)\.(\d+)", text).groups()))
