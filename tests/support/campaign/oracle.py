"""Judges what the producers reported against what the topics held.

A topic that was deleted and made again has several lives, each read to its end. A record whose
reply was lost in one life may rightly be written again in the next.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

STREAM_TOPICS = ("lasting", "lasting", "remade")
"""The topic of each stream of tests/drivers/numbered_load.c."""


class Report(NamedTuple):
    stream: int
    number: int
    status: str
    outcome: str
    partition: int
    offset: int
    failures_meanwhile: int
    message: str

    @classmethod
    def parse(cls, line):
        stream, number, status, outcome, *numbers, message = line.split(" ", 7)
        return cls(int(stream), int(number), status, outcome, *map(int, numbers), message)


class Account(NamedTuple):
    """One producer's side: how many records each stream sent, and the reports as they came."""

    sent: list[int]
    reports: list[Report]


class Life(NamedTuple):
    """One life of a topic: `PARTITION OFFSET KEY VALUE` lines, in order within a partition."""

    topic: str
    lines: list[str]


class Violation(NamedTuple):
    kind: str
    producer: str
    detail: object


def content(producer, stream, number):
    """Returns a record's `KEY VALUE`."""
    return f"key-{number % 64} " + f"{producer}/{stream}/{number};" * (number % 8 + 1)


def _identify(stored, topic, accounts):
    """Returns (producer, stream, number), or None unless exactly this was sent to the topic."""
    try:
        producer, stream, number = stored[stored.index(" ") + 1 : stored.index(";")].split("/")
        stream, number = int(stream), int(number)
        was_sent = STREAM_TOPICS[stream] == topic and number < accounts[producer].sent[stream]
    except (ValueError, LookupError):
        return None
    record = producer, stream, number
    return record if was_sent and stored == content(*record) else None


def _locate(lives, accounts, violations):
    """Returns each record's places as (life, partition, offset)."""
    places = defaultdict(list)
    for index, life in enumerate(lives):
        for line in life.lines:
            partition, offset, stored = line.split(" ", 2)
            if record := _identify(stored, life.topic, accounts):
                places[record].append((index, int(partition), int(offset)))
            else:
                violations.append(Violation("never sent", "", line))
    return places


def _check_count(account):
    counts = Counter((report.stream, report.number) for report in account.reports)
    for stream, sent in enumerate(account.sent):
        for number in range(sent):
            if (count := counts.pop((stream, number), 0)) != 1:
                yield "reported twice" if count else "never reported", (stream, number)
    for record in counts:
        yield "reported but never sent", record


def _check_failure(report, found):
    if report.outcome == "WRITTEN" or report.offset != -1 or not report.message:
        yield "malformed report", report
    if report.status == "KT_ECLOSED":
        yield "blamed on a close that had no deadline", report
    if found and report.outcome == "NOT_WRITTEN":
        yield "written though reported as not", (report, found)


def _check_success(report, found, latest):
    """`latest` has the number and place of the last success of each stream and partition."""
    if report.outcome != "WRITTEN":
        yield "malformed report", report
    promised = [place for place in found if place[1:] == (report.partition, report.offset)]
    if report.offset == -1 and (promised := [p for p in found if p[1] == report.partition]):
        yield "acknowledged without an offset", (report, found)
    if not promised:
        yield "at another offset" if found else "lost", (report, found)
        return
    lane = report.stream, report.partition
    number, place = latest.get(lane, (-1, ()))
    if report.number < number:
        yield "reported out of order", (report, number)
    elif promised[-1] < place:
        yield "stored out of order", (report, place)
    latest[lane] = report.number, promised[0]


def _check_account(producer, account, places):
    yield from _check_count(account)
    latest = {}
    for report in account.reports:
        found = places.get((producer, report.stream, report.number), ())
        if len(found) > 1 and len({life for life, _, _ in found}) < len(found):
            yield "duplicated", (report, found)
        if report.status == "KT_OK":
            yield from _check_success(report, found, latest)
        else:
            yield from _check_failure(report, found)


def judge(accounts, lives):
    """Returns every violation. `accounts` is by producer; a topic's `lives` are oldest first."""
    violations = []
    places = _locate(lives, accounts, violations)
    for producer, account in accounts.items():
        for kind, detail in _check_account(producer, account, places):
            violations.append(Violation(kind, producer, detail))
    return violations


def is_known_of_librdkafka(violation):
    """Tells whether it is one of the limits of that engine which docs/library.md states."""
    kind, producer, detail = violation
    if not producer.startswith("librdkafka"):
        return False
    if kind == "duplicated":
        return detail[0].failures_meanwhile > 0
    if kind == "written though reported as not":
        return "delivery.timeout.ms" in detail[0].message
    if kind == "failed with time to spare":
        return "after a fatal error" in detail.message or "out of order sequence" in detail.message
    return kind == "acknowledged without an offset"


def summarize(violations):
    """Returns a count and a few examples of each kind, for each producer."""
    groups = defaultdict(list)
    for kind, producer, detail in violations:
        groups[producer, kind].append(detail)
    return "\n".join(
        f"{producer}: {len(details)} {kind}" + "".join(f"\n    {one}" for one in details[:3])
        for (producer, kind), details in groups.items()
    )
