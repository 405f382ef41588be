"""kt-produce: from input to records."""

import os
import pty
import random
import re
import signal
from collections import Counter

import pytest

from support import ROOT, run, wait_until
from support.produce import command, numbered_lines, produce, repeated, stored, values

pytestmark = pytest.mark.usefixtures("engine")

LOG = "GET /café 200\r\n\r\nPOST /😀 201\r\n"
LOG_VALUES = [line.encode() for line in LOG.splitlines()]


@pytest.fixture
def topic(broker, topic):
    return broker.create_topic(topic)


def test_a_large_binary_file_arrives_unchanged_and_in_order(broker, topic, tmp_path):
    seeded = random.Random(3)
    sizes = [*(seeded.randrange(200) for _ in range(30_000)), 500_000, 0, 1]
    lines = [b"x" + seeded.randbytes(size).translate(None, b"\r\n") for size in sizes]
    path = tmp_path / "input"
    path.write_bytes(b"".join(line + seeded.choice([b"\n", b"\r\n", b"\r"]) for line in lines))
    result = produce(broker, topic, path)
    assert (result.out, result.err) == ("", "")
    assert values(broker, topic) == lines


def test_each_input_has_its_own_encoding_and_last_line(broker, topic, tmp_path):
    encodings = ["utf-8", "utf-16-le", "utf-16-be"]
    for encoding in encodings:
        (tmp_path / encoding).write_bytes(("\ufeff" + LOG.rstrip()).encode(encoding))
    produce(broker, topic, *encodings, "-", input="piped", cwd=tmp_path)
    assert values(broker, topic) == [*LOG_VALUES * 3, b"piped"]


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (LOG.encode("utf-16-le"), "UTF-16LE"),
        (LOG.encode("utf-16-be"), "UTF-16BE"),
        (("\ufeff" + LOG).encode("utf-32-le"), "UTF-32LE"),
    ],
    ids=["unmarked-16le", "unmarked-16be", "32le"],
)
def test_other_wide_text_is_refused_unless_raw(broker, topic, data, name):
    assert f"iconv -f {name}" in produce(broker, topic, input=data, status=1).err
    produce(broker, topic, "--raw", "--delimiter", "|", input=data)
    assert values(broker, topic) == [data]


def test_delimiter(broker, topic):
    produce(broker, topic, "--delimiter", r"\0", input=b"a\0b\0c\0d\0e\r\nf\0")
    produce(broker, topic, "--delimiter", r"\n\x2d-\n", input=b"g\nh\n--\ni")
    assert values(broker, topic) == [b"a", b"b", b"c", b"d", b"e\r\nf", b"g\nh", b"i"]


def test_a_slow_pipe_is_not_kept_waiting(broker, topic, spawn, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = spawn(*command(broker, topic, tmp_path / "pipe"))
    with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
        pipe.write(b"one\r")
        wait_until(lambda: values(broker, topic) == [b"one"])
        pipe.write(b"\ntwo\nthr")
        wait_until(lambda: values(broker, topic) == [b"one", b"two"])
        pipe.write(b"ee")
    process.finish()
    assert values(broker, topic) == [b"one", b"two", b"three"]


def test_a_terminal_gets_a_prompt_and_ctrl_c_ends_it_well(broker, topic, spawn):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "r+b", buffering=0) as user, open(terminal, "rb") as tty:
        process = spawn(*command(broker, topic), stdin=tty, stderr=tty)
        assert user.read(1) == b">"
        user.write(b"hello\n")
        wait_until(lambda: values(broker, topic) == [b"hello"])
        process.stop(signal.SIGINT, status=0)


def test_reader_properties_in_every_spelling(broker, topic, tmp_path):
    (tmp_path / "reader").write_text("parse.key=true\nkey.separator=;\nnull.marker=-\n")
    flags = ["--reader-config", tmp_path / "reader", "--property", "key.separator= "]
    flags += ["--reader-property", "parse.headers=TRUE"]
    produce(broker, topic, *flags, input="a:1,b:2\tk v w\n-\t- -\n")
    assert stored(broker, topic) == [(0, b"k", b"v w", "a=1,b=2"), (0, None, None, "")]


def test_kafkas_flags_are_accepted(broker, topic):
    flags = """--request-required-acks 1 --timeout 0 --batch-size 200 --message-send-max-retries 3
        --retry-backoff-ms 100 --request-timeout-ms 30000 --max-block-ms 60000 --sync
        --max-memory-bytes 1048576 --metadata-expiry-ms 300000 --socket-buffer-size 102400
        --max-partition-memory-bytes 16384 --compression-codec --producer-property client.id=old
        --line-reader kafka.tools.ConsoleProducer$LineMessageReader"""
    old = ["--broker-list", broker.bootstrap, "--topic", topic, *flags.split()]
    run("kt-produce", *old, input="a\nb\n")
    assert values(broker, topic) == [b"a", b"b"]


def test_partition_choice(broker, topic):
    wide = broker.create_topic(f"{topic}-wide", 10)
    produce(broker, wide, input="spread\n" * 30)
    produce(broker, wide, "--partition", "3", input="fixed\n" * 2)
    produce(broker, wide, "--property", "parse.key=true", input="foobar\tkeyed\n")
    produce(broker, wide, "--partitioner", "sticky", input="stuck\n" * 30)
    counts = Counter((record.value, record.partition) for record in stored(broker, wide))
    assert [counts[b"spread", partition] for partition in range(10)] == [3] * 10
    assert (counts[b"fixed", 3], counts[b"keyed", 6]) == (2, 1)
    assert max(counts[b"stuck", partition] for partition in range(10)) == 30
    assert "no partition 10" in produce(broker, wide, "--partition", "10", status=1).err


def test_interceptor_flags_extend_the_configured_chain(broker, topic):
    flags = ["--command-property", "interceptor.classes=timestamp", "--interceptor", "counter"]
    assert "2 succeeded, 0 failed" in produce(broker, topic, *flags, input="a\nb\n").err
    assert re.fullmatch(rb"\d{13},a \d{13},b", b" ".join(values(broker, topic)))


def test_a_plugin_finds_the_public_api_in_the_command(broker, topic, tmp_path):
    plugin = tmp_path / "mask.so"
    source = ROOT / "examples/mask_digits.c"
    run("cc", "-shared", "-fPIC", f"-I{ROOT / 'include'}", "-o", plugin, source)
    produce(broker, topic, "--interceptor", plugin, input="card 4111111111111111\n")
    assert values(broker, topic) == [b"card " + b"#" * 16]


def test_acks_0(broker, topic):
    produce(broker, topic, "--acks", "0", input=numbered_lines(1000))
    wait_until(lambda: values(broker, topic) == numbered_lines(1000).split())


def test_a_long_linger_does_not_stall_a_full_buffer(broker, topic):
    settings = {"linger.ms": 600_000, "buffer.memory": 1_000_000}
    lines = numbered_lines(10_000)
    produce(broker, topic, *repeated("--command-property", settings), input=lines, timeout=60)
    assert values(broker, topic) == lines.split()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--property", "parse.keys=true"], "did you mean parse.key?"),
        (["--property", "parse.key=yes"], "true or false"),
        (["--property", "key.separator="], "key.separator is empty"),
        (["--property", "null.marker=:"], "null.marker and headers.key.separator"),
        (["--property", "headers.separator=:"], "may not be equal"),
        (["--property", "parse.headers=true", "--property", "headers.separator=|"], "backslash"),
        (["--property", "parse.headers=true", "--property", "headers.separator=("], "expression"),
        (["--delimiter", r"\q"], "the escapes are"),
        (["--acks", "2"], "all, -1, 1 or 0"),
        (["--command-property", "lingr.ms=1"], "linger.ms"),
    ],
)
def test_usage_errors(broker, flags, message):
    assert message in produce(broker, "never-created", *flags, status=2).err
