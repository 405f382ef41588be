"""The fault campaign's oracle accepts a true result, and catches each way of doctoring it."""

import pytest

from support.campaign.oracle import Account, Life, Report, content, is_known_of_librdkafka, judge


def acknowledged(stream, number, offset):
    return Report(stream, number, "KT_OK", "WRITTEN", 0, offset, 0, "")


def failed(number, outcome):
    return Report(0, number, "KT_ETIMEOUT", outcome, 0, -1, 0, "too late")


class Result:
    """Record 2 was written but timed out, 3 was not written, and 2/1 straddles a deletion."""

    def __init__(self, producer="direct"):
        self.producer = producer
        self.reports = [
            acknowledged(0, 0, 0),
            acknowledged(0, 1, 1),
            failed(2, "MAYBE_WRITTEN"),
            failed(3, "NOT_WRITTEN"),
            acknowledged(2, 0, 0),
            acknowledged(2, 1, 0),
        ]
        self.lasting = [self.line(offset, 0, offset) for offset in range(3)]
        self.deleted = [self.line(0, 2, 0), self.line(1, 2, 1)]
        self.remade = [self.line(0, 2, 1)]

    def line(self, offset, stream, number):
        return f"0 {offset} {content(self.producer, stream, number)}"

    def amend(self, index, **fields):
        self.reports[index] = self.reports[index]._replace(**fields)

    def swap_in_the_log(self):
        self.lasting[:2] = self.line(0, 0, 1), self.line(1, 0, 0)
        self.amend(0, offset=1)
        self.amend(1, offset=0)

    def violations(self):
        lives = [
            Life("remade", self.deleted),
            Life("lasting", self.lasting),
            Life("remade", self.remade),
        ]
        return judge({self.producer: Account([4, 0, 2], self.reports)}, lives)


def test_a_true_result_passes():
    assert Result().violations() == []


@pytest.mark.parametrize(
    ("kind", "doctor"),
    [
        ("lost", lambda r: r.lasting.pop(1)),
        ("lost", lambda r: r.deleted.pop(0)),
        ("duplicated", lambda r: r.lasting.append(r.line(3, 0, 1))),
        ("duplicated", lambda r: r.lasting.append(r.line(3, 0, 2))),
        ("at another offset", lambda r: r.amend(1, offset=2)),
        ("at another offset", lambda r: r.amend(1, partition=1)),
        ("acknowledged without an offset", lambda r: r.amend(1, offset=-1)),
        ("lost", lambda r: r.amend(3, status="KT_OK", outcome="WRITTEN")),
        ("stored out of order", Result.swap_in_the_log),
        ("reported out of order", lambda r: r.reports.insert(0, r.reports.pop(1))),
        ("never reported", lambda r: r.reports.pop(3)),
        ("reported twice", lambda r: r.reports.append(r.reports[3])),
        ("reported but never sent", lambda r: r.reports.append(failed(4, "NOT_WRITTEN"))),
        ("written though reported as not", lambda r: r.amend(2, outcome="NOT_WRITTEN")),
        ("malformed report", lambda r: r.amend(2, outcome="WRITTEN")),
        ("malformed report", lambda r: r.amend(0, outcome="MAYBE_WRITTEN")),
        ("blamed on a close that had no deadline", lambda r: r.amend(2, status="KT_ECLOSED")),
        ("never sent", lambda r: r.lasting.append(r.line(3, 0, 4))),
        ("never sent", lambda r: r.lasting.append(r.line(3, 2, 0))),
        ("never sent", lambda r: r.lasting.append(r.lasting.pop()[:-1])),
    ],
)
def test_a_doctored_result_fails(kind, doctor):
    result = Result()
    doctor(result)
    assert [violation.kind for violation in result.violations()] == [kind]


@pytest.mark.parametrize(
    ("producer", "failures", "known"),
    [("librdkafka", 1, True), ("librdkafka", 0, False), ("direct", 1, False)],
)
def test_only_librdkafka_may_repeat_a_record_and_only_beside_a_failure(producer, failures, known):
    result = Result(producer)
    result.lasting.append(result.line(3, 0, 1))
    result.amend(1, offset=3, failures_meanwhile=failures)
    assert list(map(is_known_of_librdkafka, result.violations())) == [known]
