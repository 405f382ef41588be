"""Sends records through libkt, and sends or reads them with the Java client.

The programs exchange records as lines: `TOPIC TIMESTAMP KEY VALUE [NAME VALUE]...`, where bytes
are `-` for null or else `x` and hexadecimal. A report is `NUMBER STATUS OUTCOME PARTITION OFFSET
MESSAGE`, numbered by input line from 0.
"""

from typing import NamedTuple

from support.commands import run
from support.engines import engine_property


class Record(NamedTuple):
    topic: str
    key: bytes | None = None
    value: bytes | None = None
    timestamp: int = -1
    headers: tuple[tuple[str, bytes | None], ...] = ()


class Report(NamedTuple):
    number: int
    status: str
    outcome: str
    partition: int
    offset: int
    message: str


def _to_field(data):
    return "-" if data is None else "x" + data.hex()


def _from_field(field):
    return None if field == "-" else bytes.fromhex(field[1:])


def _to_line(record):
    headers = (part for name, value in record.headers for part in (name.encode(), value))
    fields = map(_to_field, (record.key, record.value, *headers))
    return f"{record.topic} {record.timestamp} {' '.join(fields)}\n"


def _from_line(line):
    topic, timestamp, *fields = line.split(" ")
    key, value, *rest = map(_from_field, fields)
    headers = tuple(zip(map(bytes.decode, rest[::2]), rest[1::2], strict=True))
    return Record(topic, key, value, int(timestamp), headers)


def as_input(records):
    return "".join(map(_to_line, records))


def driver(cluster, settings=None, mode="single"):
    """Returns the command line of tests/drivers/send_records.c."""
    settings = {"bootstrap.servers": cluster.bootstrap, **engine_property(), **(settings or {})}
    return ["send_records", mode, *(f"{name}={value}" for name, value in settings.items())]


def reports_of(result, count):
    """Returns the driver's reports in input order, having checked that each record got one."""
    rows = (line.split(" ", 5) for line in result.lines)
    reports = sorted(Report(int(n), s, o, int(p), int(at), text) for n, s, o, p, at, text in rows)
    assert [report.number for report in reports] == list(range(count))
    return reports


def send(cluster, records, settings=None, mode="single"):
    """Sends through libkt, and returns the reports."""
    result = run(*driver(cluster, settings, mode), input=as_input(records))
    return reports_of(result, len(records))


def java_partitions(cluster, records):
    """Sends the keys with the Java producer, and returns the partition that each landed on."""
    result = cluster.java("SendKeys", cluster.bootstrap, input=as_input(records))
    return [int(line) for line in result.lines]


def java_read(cluster, *topics):
    """Returns what the Java consumer reads, by (topic, partition, offset)."""
    stored = {}
    for line in cluster.java("ReadRecords", cluster.bootstrap, *topics).lines:
        partition, offset, rest = line.split(" ", 2)
        record = _from_line(rest)
        stored[record.topic, int(partition), int(offset)] = record
    return stored


def promised(records, reports):
    """Returns what `java_read` must find if the reports are true."""
    pairs = zip(records, reports, strict=True)
    return {(record.topic, report.partition, report.offset): record for record, report in pairs}
