"""Build trees for another processor, and for another compiler and librdkafka."""

import os
import subprocess
from pathlib import Path

from checks.builds import Build, BuildError
from checks.runner import OUTPUT, ROOT

# Assertions stay on.
_OPTIONS = ("-DKT_BUILD_TESTS=ON", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O1")


def _libraries(port: str) -> Path:
    folder = OUTPUT / f"{port}-libraries"
    if subprocess.run([ROOT / "scripts/setup/ports.sh", port, folder], check=False).returncode:
        raise BuildError
    return folder


def arm64_build() -> Build:
    """Fetches the arm64 libraries, and returns a cross build whose tests run under qemu."""
    toolchain = f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/arm64.cmake"
    return Build("arm64", (*_OPTIONS, toolchain, f"-DCMAKE_SYSROOT={_libraries('arm64')}"))


def current_librdkafka_build() -> Build:
    """Returns a clang build on the user's librdkafka, or else on the newest of conda-forge."""
    name = "current-librdkafka"
    prefix = Path(os.environ.get("KT_LIBRDKAFKA_PREFIX") or _libraries(name)).resolve()
    # Without this file CMake would take the distribution's librdkafka, and say nothing.
    package = prefix / "lib/pkgconfig/rdkafka.pc"
    if not package.is_file():
        print(f"FAILED: no librdkafka in {prefix}: {package} is missing")
        raise BuildError
    version = subprocess.check_output(["pkg-config", "--modversion", package], text=True).strip()
    print(f"librdkafka {version} in {prefix}", flush=True)
    # CMake must forget where it found the libraries of an earlier prefix.
    lookups = ("-U__pkg_config_checked_*", "-Upkgcfg_lib_*", "-UOPENSSL_*")
    # The installed programs must load these libraries too.
    paths = (f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_INSTALL_RPATH={prefix}/lib")
    return Build(name, (*_OPTIONS, *lookups, *paths, "-DCMAKE_C_COMPILER=clang"))
