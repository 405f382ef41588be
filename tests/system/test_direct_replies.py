"""The direct engine under brokers that are old, broken or hostile."""

import struct

import pytest

from support import run
from support.records import Record, as_input, driver, send
from support.scripted_broker import ScriptedBroker, framed

DIRECT = {"kt.engine": "direct", "retry.backoff.ms": 1, "reconnect.backoff.ms": 1}
RECORDS = [Record("t", value=b"%d" % number) for number in range(3)]
# The close sends them, so they are one batch.
ONE_BATCH = DIRECT | {"linger.ms": 60_000}


def _for_topic(name, *partitions):
    answers = [{"index": index} for index in partitions]
    return lambda call: call.reply(responses=[{"name": name, "partition_responses": answers}])


BROKEN = {
    "negative-size": lambda _: struct.pack(">i", -5),
    "huge-size": lambda _: struct.pack(">i", 2**31 - 1),
    "empty-frame": lambda _: framed(b""),
    "http": lambda _: b"HTTP/1.1 400 Bad Request\r\n\r\n",
    "cut-short": lambda call: framed(call.answer()[4:-9]),
    "wrong-correlation": lambda call: framed(b"\x7f" + call.answer()[5:]),
    "huge-count": lambda call: framed(call.answer()[4:9] + b"\xff\xff\xff\xff\x07"),
    "no-topics": lambda call: call.reply(),
    "other-topic": _for_topic("other", 0),
    "other-partition": _for_topic("t", 7),
    "negative-partition": _for_topic("t", -1),
    "offset-overflow": lambda call: call.answer(base_offset=2**63 - 1),
}


def fates(reports):
    return {(report.status == "KT_OK", report.outcome) for report in reports}


def identity(batch):
    return batch["producer_id"], batch["producer_epoch"], batch["base_sequence"], batch["payload"]


@pytest.mark.parametrize("reply", BROKEN)
def test_a_broken_reply_is_a_failure_that_may_have_been_written(reply):
    with ScriptedBroker(BROKEN[reply]) as broker:
        reports = send(broker, RECORDS, ONE_BATCH | {"retries": 0})
    assert fates(reports) == {(False, "MAYBE_WRITTEN")}
    assert all(report.message for report in reports)


def test_a_batch_is_sent_unchanged_after_each_broken_reply():
    with ScriptedBroker(*BROKEN.values()) as broker:
        reports = send(broker, RECORDS, ONE_BATCH | {"retry.backoff.max.ms": 5})
    assert [report.offset for report in reports] == [0, 1, 2]
    assert len(broker.produced()) == len(BROKEN) + 1
    assert len({identity(batch) for batch in broker.produced()}) == 1


def test_a_partition_answered_twice_is_reported_once():
    with ScriptedBroker(_for_topic("t", 0, 0)) as broker:
        assert fates(send(broker, RECORDS, ONE_BATCH)) == {(True, "WRITTEN")}


def test_a_reply_that_nobody_asked_for_is_survived():
    with ScriptedBroker(lambda call: call.answer() * 2) as broker:
        reports = send(broker, RECORDS, DIRECT | {"batch.size": 0})
    assert fates(reports) == {(True, "WRITTEN")}


def test_a_broker_s_words_are_shown_but_cannot_drive_a_terminal():
    blamed = [
        {"batch_index": index, "batch_index_error_message": f"flaw {index}\x1b[2J\n"}
        for index in (-1, 1, 99)
    ]
    with ScriptedBroker(lambda call: call.answer(error_code=87, record_errors=blamed)) as broker:
        reports = send(broker, RECORDS, ONE_BATCH)
    assert fates(reports) == {(False, "NOT_WRITTEN")}
    assert ["flaw 1" in report.message for report in reports] == [False, True, False]
    assert "\x1b" not in reports[1].message


def test_an_error_from_the_future_fails_the_records_by_its_number():
    with ScriptedBroker(lambda call: call.answer(error_code=4321)) as broker:
        reports = send(broker, RECORDS, ONE_BATCH)
    assert fates(reports) == {(False, "MAYBE_WRITTEN")}
    assert "4321" in reports[0].message


def test_the_versions_of_kafka_0_11_are_enough():
    old = {"Produce": (0, 3), "Metadata": (0, 4), "ApiVersions": (0, 1), "InitProducerId": (0, 0)}
    with ScriptedBroker(versions=old) as broker:
        assert [report.offset for report in send(broker, RECORDS, ONE_BATCH)] == [0, 1, 2]
    used = {(call.api, call.version) for call in broker.calls if call.api != "ApiVersions"}
    assert used == {("Produce", 3), ("Metadata", 4), ("InitProducerId", 0)}


@pytest.mark.parametrize(
    ("versions", "settings", "named"),
    [
        ({"Produce": (0, 2)}, {}, "0.11"),
        ({"Produce": (0, 6)}, {"compression.type": "zstd"}, "zstd"),
        ({"InitProducerId": None}, {}, "enable.idempotence"),
    ],
    ids=["no-batches", "no-zstd", "no-idempotence"],
)
def test_a_broker_that_is_too_old_is_sent_nothing_and_named(versions, settings, named):
    with ScriptedBroker(versions=versions) as broker:
        result = run(*driver(broker, DIRECT | settings), input=as_input(RECORDS))
    assert [named in line and "NOT_WRITTEN" in line for line in result.lines] == [True] * 3, result
    assert broker.produced() == []
