"""The installed libkt, as a C or C++ project meets it."""

import os
import re
import shlex

import pytest

from support import BUILD_DIR, ROOT, run
from support.commands import build_setting

pytestmark = pytest.mark.xdist_group("install")

EXAMPLES = ROOT / "examples"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def sanitizer_flags():
    """A library built with sanitizers works only in a program built with the same."""
    return [f"-fsanitize={names}"] if (names := build_setting("KT_SANITIZE")) else []


def compiler(language):
    command, standard = build_setting("CMAKE_C_COMPILER"), "c99"
    if language == "c++":
        command, standard = "clang++" if "clang" in command else "c++", "c++20"
    return [command, *STRICT, *sanitizer_flags(), f"-std={standard}", "-x", language]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD_DIR, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def libdir(prefix):
    return prefix / build_setting("CMAKE_INSTALL_LIBDIR")


def pkg_config(libdir, *options):
    result = run("pkg-config", *options, "kt", env={"PKG_CONFIG_PATH": str(libdir / "pkgconfig")})
    return shlex.split(result.out)


def needed_libraries(program):
    return re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", program).out)


def exports(*nm_arguments):
    lines = run("nm", "--defined-only", "--extern-only", *nm_arguments).lines
    rows = (line.split() for line in lines)
    return {row[2] for row in rows if len(row) == 3 and row[1] != "A"}


def read_topic(prefix, broker, topic):
    options = ["--bootstrap-server", broker.bootstrap, "--topic", topic]
    return run(prefix / "bin/kt-consume", *options, "--from-beginning", "--until-end").lines


def check_examples(folder, prefix, broker, topic, env=None):
    """Runs the three examples built in `folder`; the plugin runs in a command and a program."""
    lines, properties, plugin = folder / "lines", folder / "properties", folder / "mask_digits.so"
    lines.write_text("card 1234\n\nlast")
    properties.write_text(f"interceptor.classes={plugin}\n")
    broker.create_topic(topic)
    run(folder / "send_lines", broker.bootstrap, topic, lines, properties, env=env)
    options = ["--bootstrap-server", broker.bootstrap, "--topic", topic, "--interceptor", plugin]
    run(prefix / "bin/kt-produce", *options, input="pin 42\n")
    assert read_topic(prefix, broker, topic) == ["card ####", "", "last", "pin ##"]

    orders = broker.create_topic(f"{topic}-orders", partitions=3)
    result = run(
        folder / "custom_partitioner", broker.bootstrap, orders, "vip-a", "21", "abc", env=env
    )
    assert result.lines == ["vip-a: partition 2", "21: partition 0", "abc: partition 1"]


def test_exports_are_exactly_what_the_headers_declare(prefix, libdir):
    headers = "".join(path.read_text() for path in (prefix / "include/kt").iterdir())
    declared = set(re.findall(r"^KT_API [^(;]*?(\w+)\(", headers, re.MULTILINE))
    assert "kt_producer_send" in declared

    versioned = dict(name.split("@@") for name in exports("--dynamic", libdir / "libkt.so"))
    assert set(versioned) == declared
    assert all(version.startswith("KT_") for version in versioned.values())
    assert exports(libdir / "libkt.a") == declared
    offered = exports("--dynamic", prefix / "bin/kt-produce")
    assert {name for name in offered if name.startswith("kt_")} == declared


@pytest.mark.parametrize("language", ["c", "c++"])
def test_each_header_stands_alone(prefix, language):
    headers = sorted((prefix / "include/kt").iterdir())
    assert [path.name for path in headers] == sorted(os.listdir(ROOT / "include/kt"))
    quiet = "-Wno-unused-function"  # clang warns of an inline function in the main file
    run(*compiler(language), quiet, "-fsyntax-only", f"-I{prefix}/include", *headers)


@pytest.mark.parametrize(("language", "linkage"), [("c", "static"), ("c++", "shared")])
def test_examples_with_pkg_config(prefix, libdir, broker, topic, tmp_path, language, linkage):
    command = [*compiler(language), *pkg_config(libdir, "--cflags")]
    libraries = pkg_config(libdir, "--libs")
    if linkage == "static":
        flags = pkg_config(libdir, "--libs", "--static")
        libraries = ["-rdynamic", *("-l:libkt.a" if flag == "-lkt" else flag for flag in flags)]

    for name in ("send_lines", "custom_partitioner"):
        run(*command, EXAMPLES / f"{name}.c", *libraries, "-o", tmp_path / name)
        assert ("libkt.so.0" in needed_libraries(tmp_path / name)) == (linkage == "shared")
    run(*command, "-shared", "-fPIC", EXAMPLES / "mask_digits.c", "-o", tmp_path / "mask_digits.so")
    search_path = f"{libdir}:{build_setting('rdkafka_LIBDIR')}"
    check_examples(tmp_path, prefix, broker, topic, {"LD_LIBRARY_PATH": search_path})


def test_examples_with_find_package(prefix, broker, topic, tmp_path):
    env = {"CC": build_setting("CMAKE_C_COMPILER"), "CFLAGS": " ".join(sanitizer_flags())}
    configure = ["-G", build_setting("CMAKE_GENERATOR"), f"-DCMAKE_PREFIX_PATH={prefix}"]
    run("cmake", "-S", EXAMPLES, "-B", tmp_path, *configure, env=env)
    run("cmake", "--build", tmp_path)

    assert "libkt.so.0" in needed_libraries(tmp_path / "send_lines")
    assert "libkt.so.0" not in needed_libraries(tmp_path / "custom_partitioner")
    check_examples(tmp_path, prefix, broker, topic)
