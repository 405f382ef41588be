"""kt-produce: what it says and saves when lines do not arrive."""

import re
import signal

import pytest

from support import BUILD_DIR, free_port, run, wait_until
from support.produce import command, number_in, numbered_lines, produce, values

pytestmark = pytest.mark.usefixtures("engine")

SMALL_LIMIT = ["--command-property", "max.request.size=2000"]
KEYED = ["--property", "parse.key=true"]


@pytest.fixture
def topic(broker, topic):
    return broker.create_topic(topic)


def test_oversized_lines_are_named_saved_and_passed_over(broker, topic, tmp_path):
    too_long = [b"x" * 1990, b"y" * 2001, b"z" * 400_000]
    data = b"a\n" + b"\r\n".join(too_long) + b"\nb"
    failed = tmp_path / "failed"
    result = produce(broker, topic, *SMALL_LIMIT, "--failed", failed, input=data, status=1)
    named = re.findall(r"line (\d+) of standard input: .*max\.request\.size", result.err)
    assert sorted(named) == ["2", "3", "4"]
    assert "3 records failed, 2 acknowledged" in result.err
    assert "resume" not in result.err
    produce(broker, topic, failed)
    assert values(broker, topic) == [b"a", b"b", *too_long]


def test_sync_stops_at_the_first_failure(broker, topic):
    data = b"a\n" + b"x" * 3000 + b"\nb\n"
    result = produce(broker, topic, *SMALL_LIMIT, "--sync", input=data, status=1)
    assert number_in(result, "resume from line N") == 3
    assert values(broker, topic) == [b"a"]


def test_a_line_that_the_broker_rejects_is_named(broker, topic):
    compacted = broker.create_topic(f"{topic}-c", config={"cleanup.policy": "compact"})
    result = produce(broker, compacted, input="keyless\n", status=1)
    assert "line 1 of standard input" in result.err
    assert "1 record failed, 0 acknowledged" in result.err


def test_a_line_refused_with_its_batch_does_not_stop_the_run(broker, topic):
    compacted = broker.create_topic(f"{topic}-c", config={"cleanup.policy": "compact"})
    lenient = [*KEYED, "--property", "ignore.error=true"]
    one_batch = ["--command-property", "linger.ms=60000"]
    data = "k\t1\nkeyless\nk\t2\nkeyless\n"
    result = produce(broker, compacted, *lenient, *one_batch, input=data, status=1)
    assert "4 records failed, 0 acknowledged" in result.err
    assert "resume" not in result.err


def test_an_unparsable_line_stops_the_run_where_it_can_be_resumed(broker, topic, tmp_path):
    (tmp_path / "first").write_text("k\t1\nk\t2\nno\x1bkey\nk\t4\n")
    (tmp_path / "second").write_text("k\t5\n")
    result = produce(broker, topic, *KEYED, "first", "second", cwd=tmp_path, status=1)
    assert "line 3 of first: no key separator" in result.err
    assert "\x1b" not in result.err
    assert "resume from line 3 of first (--from-line 3)" in result.err
    assert values(broker, topic) == [b"1", b"2"]

    lenient = [*KEYED, "--property", "ignore.error=true", "--from-line", "3"]
    produce(broker, topic, *lenient, "first", "second", cwd=tmp_path)
    assert values(broker, topic) == [b"1", b"2", b"no\x1bkey", b"4", b"5"]


def test_from_line_beyond_the_end_is_an_error(broker, topic):
    produce(broker, topic, "--from-line", "3", input="a\nb\n")
    assert (
        "ends at line 2" in produce(broker, topic, "--from-line", "4", input="a\nb", status=1).err
    )


def test_damaged_utf16_is_reported_at_its_line(broker, topic):
    data = "\ufeffa\nb\n\ud800c\n".encode("utf-16-le", "surrogatepass")
    assert "line 3 of standard input" in produce(broker, topic, input=data, status=1).err
    assert values(broker, topic) == [b"a", b"b"]


def test_nothing_is_sent_if_any_input_is_unreadable(broker, topic, tmp_path):
    for bad, reason in (("absent", "No such file"), (".", "Is a directory")):
        result = produce(broker, topic, "-", bad, input="a\n", cwd=tmp_path, status=1)
        assert f"cannot read {bad}: {reason}" in result.err
    assert values(broker, topic) == []


def test_failed_never_overwrites_anything(broker, topic, tmp_path):
    path = tmp_path / "lines"
    path.write_text("precious\n")
    (tmp_path / "alias").symlink_to(path)
    assert (
        "also an input"
        in produce(broker, topic, "--failed", tmp_path / "alias", path, status=2).err
    )
    with path.open() as stdin:
        produce(broker, topic, "--failed", path, stdin=stdin, status=2)
    assert "not empty" in produce(broker, topic, "--failed", path, input="a\n", status=1).err
    assert path.read_text() == "precious\n"


def test_a_failed_file_that_cannot_be_written_is_not_claimed(broker, topic):
    flags = [*KEYED, "--failed", "/dev/full"]
    result = produce(broker, topic, *flags, input="k\t1\nbad\n", status=1)
    assert "No space left" in result.err
    assert "saved" not in result.err
    assert number_in(result, "resume from line N") == 2


def test_an_unreachable_cluster_is_named():
    address = f"127.0.0.1:{free_port()}"
    result = run("kt-produce", "--bootstrap-server", address, "--topic", "t", input="a", status=1)
    assert address in result.err
    # The very words of kt-topics: it has not sat out a wait for the topic's metadata.
    refusal = run("kt-topics", "--bootstrap-server", address, "--list", status=1)
    assert result.err == refusal.err.replace("kt-topics", "kt-produce")


def test_ctrl_c_does_not_send_half_a_line(broker, topic, spawn):
    process = spawn(*command(broker, topic))
    process.write("a\nb\nhal")
    wait_until(lambda: values(broker, topic) == [b"a", b"b"])
    result = process.stop(signal.SIGINT, status=1)
    assert "0 records failed, 2 acknowledged" in result.err
    assert number_in(result, "resume from line N") == 3
    assert values(broker, topic) == [b"a", b"b"]


def test_following_the_advice_after_ctrl_c_delivers_each_line_once(broker, topic, spawn, tmp_path):
    lines = numbered_lines(50_000)
    path, failed = tmp_path / "lines", tmp_path / "failed"
    path.write_bytes(lines)
    process = spawn(*command(broker, topic, "--sync", "--failed", failed, path))
    wait_until(lambda: run("kcat", "-b", broker.bootstrap, "-Cq", "-c1", "-t", topic).stdout)
    result = process.stop(signal.SIGINT, status=1)
    produce(broker, topic, failed)
    produce(broker, topic, "--from-line", number_in(result, "resume from line N"), path)
    assert values(broker, topic) == lines.split()


def _without_sanitizers():
    """Returns this build's kt-produce, or that of the optimised build that scripts/test makes."""
    for build in (BUILD_DIR, BUILD_DIR.parent / "release"):
        if (path := build / "bin/kt-produce").is_file():
            cache = (build / "CMakeCache.txt").read_text()
            if "KT_SANITIZE:STRING=\n" in cache:
                return path
    return pytest.skip("a sanitizer's own memory would be counted")


@pytest.mark.parametrize(
    ("line", "count", "flags", "status"),
    [
        (b"\n", 1_000_000, [], 0),
        (b"x" * 999_999 + b"\n", 80, [], 0),
        (b"x" * 1_000_000, 100, [], 1),
        (b"h:," * 1000 + b"\tv\n", 2000, ["--property", "parse.headers=true"], 0),
    ],
    ids=["empty-lines", "huge-lines", "endless-line", "many-headers"],
)
def test_memory_stays_under_64_mb(broker, topic, tmp_path, line, count, flags, status):
    _, *arguments = command(broker, topic, *flags)
    timed = ["-q", "-f%M", "-o", tmp_path / "peak", _without_sanitizers(), *arguments]
    run("time", *timed, input=line * count, status=status)
    assert int((tmp_path / "peak").read_text()) * 1024 < 64e6
