"""Holds kt-perf's figures against a clock and a record count that are not its own."""

import json
import signal
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ktbench.bench import PARTITIONS, RECORD_BYTES
from ktbench.measure import installed, output_of
from ktdev.broker import Broker

TOLERANCE = 0.05
TABLE_HEAD = (
    f"| Figure | kt-perf | Stopwatch | Difference, at most {TOLERANCE:.0%} |\n|---|--:|--:|--:|"
)
_PACED_RATE = 20_000
_PACED_SECONDS = 4
_STALL_SECONDS = 2


@dataclass(frozen=True)
class Agreement:
    """One figure, as kt-perf gave it and as it was seen from outside."""

    figure: str
    claimed: float
    observed: float

    @property
    def meets_targets(self) -> bool:
        """Whether the two are within the tolerance."""
        return abs(self.claimed / self.observed - 1) <= TOLERANCE

    def row(self) -> str:
        """Returns its line of the table."""
        difference = f"{self.claimed / self.observed - 1:+.1%}"
        verdict = "" if self.meets_targets else " MISSED"
        return (
            f"| {self.figure} | {self.claimed:,.0f} | {self.observed:,.0f} "
            f"| {difference}{verdict} |"
        )


@dataclass(frozen=True)
class Stopwatch:
    """Times kt-perf from its start to its exit, so connecting counts against it."""

    program: Path
    broker: Broker
    records: int

    def agreements(self) -> Iterator[Agreement]:
        """Runs each test once."""
        yield from self._throughput()
        yield from self._stall()
        yield self._latency()

    def _run(self, test: str, topic: str, flags: str = "") -> tuple[Any, float]:
        aim = ["--bootstrap-server", self.broker.bootstrap, "--topic", topic]
        started = time.perf_counter()
        summary = output_of([self.program, test, *aim, "--json", *flags.split()])
        return json.loads(summary), time.perf_counter() - started

    def _stored(self, topic: str) -> int:
        queries = [f"-t{topic}:{partition}:-1" for partition in range(PARTITIONS)]
        answers = output_of([installed("kcat"), "-b", self.broker.bootstrap, "-Q", *queries])
        return sum(int(answer.split()[-1]) for answer in answers.splitlines())

    def _throughput(self) -> Iterator[Agreement]:
        topic = self.broker.create_topic("throughput", PARTITIONS)
        flags = f"--num-records {self.records} --record-size {RECORD_BYTES}"
        sent, seconds = self._run("produce", topic, flags)
        stored = self._stored(topic)
        yield Agreement("produce, records/s", sent["total"]["records_per_second"], stored / seconds)
        read, seconds = self._run("consume", topic)
        yield Agreement("consume, records/s", read["total"]["records_per_second"], stored / seconds)

    def _stall(self) -> Iterator[Agreement]:
        """Freezes the broker under a paced producer whose buffer holds a fraction of the wait."""
        topic = self.broker.create_topic("stall", PARTITIONS)
        marks: list[float] = []

        def freeze() -> None:
            self.broker.send(signal.SIGSTOP)
            marks.append(time.perf_counter())
            time.sleep(_STALL_SECONDS)
            self.broker.send(signal.SIGCONT)
            marks.append(time.perf_counter())

        freezer = threading.Timer(1, freeze)
        freezer.start()
        try:
            sent, seconds = self._run(
                "produce",
                topic,
                f"--num-records {_PACED_RATE * _PACED_SECONDS} --throughput {_PACED_RATE} "
                f"--record-size {RECORD_BYTES} --producer-props buffer.memory=300000",
            )
        finally:
            freezer.join()
        total, stall_ms = sent["total"], (marks[1] - marks[0]) * 1000
        stored = self._stored(topic)
        yield Agreement("paced, records/s", total["records_per_second"], stored / seconds)
        yield Agreement("frozen broker, max ms", total["latency_ms"]["max"], stall_ms)
        # The slowest 5% are those that fell due in the first part of the stall.
        expected_ms = stall_ms - 0.05 * _PACED_SECONDS * 1000
        yield Agreement("frozen broker, 95th ms", total["latency_ms"]["p95"], expected_ms)

    def _latency(self) -> Agreement:
        topic = self.broker.create_topic("latency")
        count = max(self.records // 1000, 1)
        timed, seconds = self._run("latency", topic, f"--num-records {count}")
        mean_us = timed["latency_ms"]["mean"] * 1000
        return Agreement("latency, mean µs", mean_us, seconds / count * 1e6)
