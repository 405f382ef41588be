"""libkt as a part of another project's build."""

import re
from pathlib import Path

import pytest

from support import ROOT, run

pytestmark = pytest.mark.xdist_group("fetch_content")


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    """The build tree of the project in parent/."""
    folder = tmp_path_factory.mktemp("parent")
    source = Path(__file__).parent / "parent"
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DKT_CHECKOUT={ROOT}")
    run("cmake", "--build", folder, timeout=500)
    return folder


@pytest.mark.parametrize("library", ["kt", "static"])
def test_its_programs_send(parent, kt_broker, topic, tmp_path, library):
    (tmp_path / "lines").write_text("one\ntwo\n")
    kt_broker.create_topic(topic)
    run(parent / f"send_with_{library}", kt_broker.bootstrap, topic, tmp_path / "lines")
    options = ["--bootstrap-server", kt_broker.bootstrap, "--topic", topic]
    assert run("kt-consume", *options, "--from-beginning", "--until-end").lines == ["one", "two"]


def test_only_the_library_and_what_it_needs_are_used(parent):
    cache = (parent / "CMakeCache.txt").read_text()
    assert "rdkafka" in cache
    assert not re.findall("bz2|curl|lzma|expat|pcre2|libevent|cmocka", cache)
    assert not list(parent.rglob("kt-broker"))


def test_the_parent_keeps_its_settings(parent, tmp_path):
    cache = (parent / "CMakeCache.txt").read_text().splitlines()
    assert "CMAKE_BUILD_TYPE:STRING=" in cache
    assert not [line for line in cache if line.startswith(("CPACK_", "CMAKE_INSTALL_LIBDIR"))]
    assert not (parent / "compile_commands.json").exists()

    commands = run("ninja", "-C", parent, "-t", "commands", "send_with_kt").lines
    (own,) = (line for line in commands if " -c " in line and "send_with_kt.dir" in line)
    assert re.findall(r" (-[DWfO]\S+|-std=\S+)", own) == ["-std=c99"]
    assert re.findall(r" -I(\S+)", own) == [f"{ROOT}/include"]

    run("cmake", "--install", parent, "--prefix", tmp_path)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["send_with_static"]
