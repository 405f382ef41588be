"""Runs kt-produce, and reads back what it wrote with kcat."""

import io
import re
from typing import NamedTuple

from support.commands import run
from support.engines import engine_flag


class Stored(NamedTuple):
    partition: int
    key: bytes | None
    value: bytes | None
    headers: str


def command(cluster, topic, *arguments):
    target = ["--bootstrap-server", cluster.bootstrap, "--topic", topic]
    return ["kt-produce", *engine_flag(), *target, *arguments]


def produce(cluster, topic, *arguments, **options):
    __tracebackhide__ = True
    return run(*command(cluster, topic, *arguments), **options)


def repeated(flag, properties):
    """Returns the flag and NAME=VALUE for each property."""
    return [word for name, value in properties.items() for word in (flag, f"{name}={value}")]


def stored(cluster, topic):
    """Returns the topic's records, by partition and then offset."""
    arguments = ["-C", "-eq", "-X", "fetch.wait.max.ms=10", "-f", "%p %K %S %h\n%k%s"]
    output = io.BytesIO(run("kcat", "-b", cluster.bootstrap, "-t", topic, *arguments).stdout)
    records = []
    while head := output.readline():
        partition, *sizes, headers = head.decode().removesuffix("\n").split(" ", 3)
        key, value = (None if size == "-1" else output.read(int(size)) for size in sizes)
        records.append(Stored(int(partition), key, value, headers))
    return sorted(records, key=lambda record: record.partition)


def values(cluster, topic):
    return [record.value for record in stored(cluster, topic)]


def number_in(result, pattern):
    """Returns the number that stands for N in `pattern`, in the command's messages."""
    match = re.search(re.escape(pattern).replace("N", r"(\d+)"), result.err)
    assert match, f"no '{pattern}' in {result}"
    return int(match[1])


def numbered_lines(count, start=1):
    return b"".join(b"%d\n" % number for number in range(start, start + count))
