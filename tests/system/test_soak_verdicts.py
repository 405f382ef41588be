"""The soak's checks catch each kind of fault that they are there for."""

import os

import pytest

from soaking.ledger import MASK, Ledger
from soaking.usage import Usage, early_and_late, growth, usage_of


@pytest.mark.parametrize(
    ("happen", "fault"),
    [
        (lambda lines: lines[::-1], None),
        (lambda lines: lines[:4] + lines[5:], "lacks 1 records of app, from number 4"),
        (lambda lines: lines[:-1], "lacks 1 records of app, from number 9"),
        (lambda lines: lines + lines[:2], "got 2 records twice"),
        (lambda lines: [*lines, lines[1].replace(b"xx", b"x", 1)], "1 damaged"),
        (lambda lines: [*lines, lines[1].replace(MASK.encode(), b"1234")], "1 damaged"),
    ],
)
def test_the_ledger(happen, fault):
    ledger = Ledger(["sink"])
    masked = [line.replace(b"=1234\n", f"={MASK}".encode()) for line in ledger.issue("app", 10)]
    for line in happen(masked):
        ledger.receive("sink", line)
    assert [fault in found for found in ledger.faults()] == ([True] if fault else [])


@pytest.mark.parametrize("measure", Usage._fields)
def test_a_leak_is_growth_but_a_warm_up_or_a_spike_is_not(measure):
    def verdict(values):
        samples = [Usage(20, 20, 20)._replace(**{measure: value}) for value in values]
        return growth(*early_and_late(samples))

    assert verdict([*range(25), *[25] * 70, 90, *[25] * 4]) == []
    assert measure in verdict([20 + step / 10 for step in range(100)])[0]


def test_a_segment_counts_when_it_is_open_twice_or_deleted(tmp_path):
    def descriptors():
        return usage_of(os.getpid(), tmp_path.resolve()).descriptors

    before, segment = descriptors(), tmp_path / "0.log"
    with segment.open("w"):
        assert descriptors() == before
        with segment.open():
            assert descriptors() == before + 1
        segment.unlink()
        assert descriptors() == before + 1
