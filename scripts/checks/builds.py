"""The build trees that the checks use. They are kept, so a second run rebuilds only changes."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from checks.runner import OUTPUT, ROOT, check


class BuildError(Exception):
    """Configuring or compiling failed, and the reason has been printed."""


@dataclass(frozen=True)
class Build:
    """A CMake configuration with warnings as errors, and the target wanted from it."""

    name: str
    options: tuple[str, ...] = ()
    target: str = "all"

    @property
    def folder(self) -> Path:
        """The build tree."""
        return OUTPUT / self.name

    def configure(self) -> Path:
        """Configures the tree and returns its folder."""
        options = ["-DKT_WERROR=ON", *self.options]
        if shutil.which("ccache"):
            options.append("-DCMAKE_C_COMPILER_LAUNCHER=ccache")
        self._cmake("-S", ROOT, "-B", self.folder, "-G", "Ninja", *options)
        return self.folder

    def compile(self) -> Path:
        """Brings the target up to date and returns the tree's folder."""
        self._cmake("--build", self.configure(), "--target", self.target, "--", "--quiet", "-k0")
        return self.folder

    def _cmake(self, *arguments: str | Path) -> None:
        if check(f"the {self.name} build", ["cmake", *arguments]).failed:
            raise BuildError


_TESTS = "-DKT_BUILD_TESTS=ON"
_CLANG_FUZZ = ("-DCMAKE_C_COMPILER=clang", "-DKT_FUZZ=ON")


def _sanitize(sanitizers: str) -> tuple[str, ...]:
    # Assertions stay on, and -O1 compiles in about half the time of -O2.
    # Reports need only line numbers, which -g1 gives.
    debug = ("-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O1 -g1")
    return (f"-DKT_SANITIZE={sanitizers}", *debug)


RELEASE = Build("release", ("-DKT_BUILD_BENCH=ON", "-DCMAKE_INSTALL_PREFIX=/usr"))
ASAN = Build("asan", (_TESTS, *_sanitize("address,undefined")))
TSAN = Build("tsan", (_TESTS, *_sanitize("thread")), "threaded_tests")
FUZZ = Build("fuzz", (*_CLANG_FUZZ, *_sanitize("address,undefined")), "fuzzers")
TIDY = Build("tidy", (_TESTS, "-DKT_BUILD_BENCH=ON", *_CLANG_FUZZ, "-DCMAKE_BUILD_TYPE=Debug"))
"""Never compiled: it tells clang-tidy how each file would be."""
