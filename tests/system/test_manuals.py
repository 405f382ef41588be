"""The man pages and the completions, against --help and in real shells."""

import functools
import re

import pytest

from support import BUILD_DIR, run
from support.shells import SHARE, Shell

pytestmark = pytest.mark.xdist_group("manuals")

PROGRAMS = sorted(path.name for path in (BUILD_DIR / "bin").glob("kt-*"))
SUBCOMMANDS = ["kt-agent avro-client", "kt-perf consume", "kt-perf latency", "kt-perf produce"]
COMMANDS = PROGRAMS + SUBCOMMANDS
FLAG = r"--?[A-Za-z](?:[\w.-]*\w)?"


@functools.cache
def help_of(command):
    return run(*command.split(), "--help").out


def flags_of(command):
    """Every spelling that --help lists."""
    text = help_of(command)
    names = re.findall(rf"^  ({FLAG})", text, re.MULTILINE)
    aliases = re.findall(rf"Also\s+((?:{FLAG},\s+)*{FLAG})\.", text)
    assert "--help" in names
    return {*names, *re.findall(FLAG, " ".join(aliases))}


def page_of(command):
    return SHARE / "man/man1" / f"{command.replace(' ', '-')}.1"


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    for name in ("client.properties", "my input.txt", "spool.txt"):
        (folder / name).touch()
    (folder / "spooled").mkdir()
    with Shell(request.param, folder) as started:
        yield started


@pytest.mark.parametrize("command", COMMANDS)
def test_the_page_has_every_flag_and_example(command):
    run("mandoc", "-Tlint", "-Wwarning", page_of(command))
    page = re.sub(".\b", "", run("mandoc", "-Tutf8", page_of(command)).out).replace("\xa0", " ")
    tags = re.findall(rf"^ {{7}}((?:{FLAG}, )*{FLAG})", page, re.MULTILINE)
    assert set(re.findall(FLAG, " ".join(tags))) == flags_of(command)
    for line in help_of(command).partition("\nExamples:\n")[2].splitlines():
        assert line.strip().removeprefix("# ") in page
    for name in re.findall(r"(kt-[\w-]+)\(1\)", page):
        assert page_of(name).exists()


def test_every_page_is_tested():
    assert set((SHARE / "man/man1").iterdir()) == set(map(page_of, COMMANDS))


def test_the_date_is_reproducible():
    page = run("kt-topics", "--generate=man", env={"SOURCE_DATE_EPOCH": "86400"})
    assert "1970-01-02" in page.lines[0]


@pytest.mark.parametrize("command", COMMANDS)
def test_tab_lists_every_flag(shell, command):
    listed = {word for word in shell.listed(f"{command} -") if re.fullmatch(FLAG, word)}
    assert listed == flags_of(command)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("kt-consume --from-b", "kt-consume --from-beginning"),
        ("kt-produce --compression-codec z", "kt-produce --compression-codec zstd"),
        ("kt-produce --compression-codec=sn", "kt-produce --compression-codec=snappy"),
        ("kt-groups --state --descr", "kt-groups --state --describe"),
        ("kt-topics --command-config cl", "kt-topics --command-config client.properties"),
        ("kt-topics --command-config=cl", "kt-topics --command-config=client.properties"),
        ("kt-agent agent -n a1 -f cl", "kt-agent agent -n a1 -f client.properties"),
        ("kt-agent -Da=b --leni", "kt-agent -Da=b --lenient"),
        ("kt-produce --topic t my", r"kt-produce --topic t my\ input.txt"),
        ("kt-produce --topic=t -- cl", "kt-produce --topic=t -- client.properties"),
        ("kt-broker cl", "kt-broker client.properties"),
        ("kt-size --report cl", "kt-size --report client.properties"),
        ("kt-perf la", "kt-perf latency"),
        ("kt-agent av", "kt-agent avro-client"),
        ("kt-agent avro-client --dirname sp", "kt-agent avro-client --dirname spooled"),
        # Neither files nor flags belong here.
        ("kt-produce --topic cl", "kt-produce --topic cl"),
        ("kt-topics cl", "kt-topics cl"),
        ("kt-produce -- --top", "kt-produce -- --top"),
        ("kt-perf produce la", "kt-perf produce la"),
    ],
)
def test_tab_completes(shell, typed, completed):
    assert shell.completed(typed).rstrip(" /") == completed


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("kt-perf ", {"produce", "consume", "latency"}),
        ("kt-perf produce --engine ", {"direct", "librdkafka"}),
        ("kt-produce --compression-codec=", {"none", "gzip", "snappy", "lz4", "zstd"}),
    ],
)
def test_tab_lists_choices(shell, typed, expected):
    assert shell.listed(typed) >= expected
