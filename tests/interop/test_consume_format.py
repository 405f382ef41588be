"""kt-consume --format, against kcat's -f."""

import pytest

from support import run
from support.consuming import WHOLE_TOPIC, consume
from support.partition import Partition

RECORDS = [
    {"key": "k", "value": "plain"},
    {"key": "gone", "value": None},
    {"key": "", "value": "", "headers": [("a", "1"), ("a", None), ("b", "")]},
    {"key": b"\0\xff", "value": b"%s\\n\0\n\xfe", "headers": [("bin", b"\xff,=")]},
    {"value": "x" * 300, "timestamp": 0},
]

TEMPLATES = [
    r"Topic %t [%p] at offset %o: key %k: %s\n",
    r"%K %S %T {%h} 100%%\r\n",
    r"%R%s",
    r"é\t\x41-\x00a\65\011\\\q\%o" + "\\",
]


def test_templates_print_what_kcat_prints(broker, topic):
    Partition(broker, topic).write(RECORDS)
    for template in TEMPLATES:
        theirs = run("kcat", "-C", "-b", broker.bootstrap, "-t", topic, "-e", "-f", template)
        assert theirs.stdout
        assert consume(broker, topic, *WHOLE_TOPIC, "--format", template).stdout == theirs.stdout


def test_what_kcat_cannot_print(kt_broker, topic):
    Partition(kt_broker, topic).write([{"value": b"\0\7", "headers": [("h", b"a\0b")]}])
    flags = ("--value-deserializer", "Short", "--property", "null.literal=-")
    result = consume(kt_broker, topic, *WHOLE_TOPIC, "--format", r"%k %s %S %h\0", *flags)
    assert result.stdout == b"- 7 2 h=a\0b\0"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["%s %z"], "no token at '%z'"),
        (["%s%"], "no token at '%'"),
        ([r"%s\x41B"], r"'\x41B' is not a byte"),
        (["json"], "JSON is --json"),
        (["%s", "--property", "print.key=true"], "print.key has no effect"),
    ],
)
def test_wrong_templates(kt_broker, topic, flags, cause):
    assert cause in consume(kt_broker, topic, "--format", *flags, status=2).err
