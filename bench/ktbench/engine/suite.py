"""Runs the cases on one broker, and checks that it holds every record."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ktbench.broker.nodes import Node
from ktbench.engine import payload
from ktbench.engine.cases import CONTENDERS, KAFKA, Case, Contender
from ktbench.engine.drivers import Driver, command_of, compiler_seconds
from ktbench.engine.results import Outcome, Run
from ktbench.measure import installed, measure
from ktdev.admin import end_offsets
from ktdev.errors import DevError


@dataclass(frozen=True)
class Effort:
    """How much work to do."""

    rounds: int = 3
    timed_ms: int = 200
    lines: int = 3_000_000
    first_warm_turns: int = 40
    """The most unmeasured turns for a new JVM, whether producer or broker."""
    warm_turns: int = 4
    """The same before each later case."""


QUICK = Effort(rounds=1, timed_ms=20, lines=100_000, first_warm_turns=0, warm_turns=0)
_CALM_SHARE = 0.05  # A JVM is warm when its compiler works for less than this of a turn.
_PACED_STRETCH = 3  # A 99th percentile needs a thousand records.


class Track:
    """The contenders' programs, each started on first use and ended with `cleanup`."""

    def __init__(self, build: Path, scratch: Path, effort: Effort, cleanup: ExitStack) -> None:
        self._build = build
        self._scratch = scratch
        self._effort = effort
        self._cleanup = cleanup
        self._drivers: dict[str, Driver] = {}
        self._warm: set[str] = set()

    def race(self, node: Node, case: Case) -> Outcome:
        """Gives everyone a turn a round, reversing the order each round."""
        started = time.monotonic()
        self._warm_up(node, case)
        outcome = Outcome(case, {name: [] for name in case.contenders})
        order = list(case.contenders)
        timed_ms = self._effort.timed_ms * (_PACED_STRETCH if case.pace else 1)
        for _ in range(self._effort.rounds):
            with _shared_topic(node, case) as shared:
                for name in order:
                    run = self._turn(node, case, CONTENDERS[name], timed_ms, shared)
                    outcome.runs[name].append(run)
            order.reverse()
        print(f"{case.broker}, {case.title}: {time.monotonic() - started:.0f} s", file=sys.stderr)
        return outcome

    def _warm_up(self, node: Node, case: Case) -> None:
        """Runs unmeasured turns until the compilers of the case's JVMs have calmed down."""
        if not (jvms := {"java", KAFKA} & {*case.contenders, case.broker}):
            return
        who = CONTENDERS["java" if "java" in jvms else case.contenders[0]]
        turns = self._effort.warm_turns if jvms <= self._warm else self._effort.first_warm_turns
        self._warm |= jvms
        if case.broker == KAFKA:
            case = replace(case, partitions=min(case.partitions, 12), pace=case.pace * 5)
        assert node.pid
        for _ in range(turns):
            broker_before, started = compiler_seconds(node.pid), time.monotonic()
            run = self._turn(node, case, who, Effort.timed_ms, None)
            broker = (compiler_seconds(node.pid) - broker_before) / (time.monotonic() - started)
            if max(broker, run.compiler_seconds / run.seconds) < _CALM_SHARE:
                break

    def _turn(
        self, node: Node, case: Case, who: Contender, timed_ms: int, shared: str | None
    ) -> Run:
        with nullcontext(shared) if shared else node.fresh_topic(case.partitions) as topic:
            records_before, bytes_before = _stored(node, topic, case.partitions)
            if who.driver == "command":
                run = self._run_command(node, case, who, topic)
                sent = run.records
            else:
                run, sent = self._run_driver(node, case, who, topic, timed_ms)
            records, size = _stored(node, topic, case.partitions)
        if records - records_before != sent:
            raise DevError(f"{who.title} sent {sent}, but {records - records_before} were stored")
        return replace(run, stored_bytes=(size - bytes_before) / sent)

    def _run_driver(
        self, node: Node, case: Case, who: Contender, topic: str, timed_ms: int
    ) -> tuple[Run, int]:
        if who.driver not in self._drivers:
            command = [*command_of(who.driver, self._build), str(self._pool)]
            self._drivers[who.driver] = Driver(who.driver, command)
            self._cleanup.callback(self._drivers[who.driver].close)
        shape = [case.partitions, case.size, int(case.keyed), case.threads, case.pace]
        settings = [word for setting in case.settings(who).items() for word in setting]
        job = [who.mode, node.address, topic, *shape, timed_ms // 2, timed_ms, *settings]
        return self._drivers[who.driver].run(job, timed_ms)

    def _run_command(self, node: Node, case: Case, who: Contender, topic: str) -> Run:
        settings = case.settings(who)
        command: list[str | Path]
        if who.mode == "kcat":
            flag, command = "-X", [installed("kcat"), "-P", "-l", "-b", node.address, "-t", topic]
        else:
            flag, command = "--command-property", [self._build / "bin/kt-produce", "--topic", topic]
            command += ["--bootstrap-server", node.address]
            command += ["--engine", str(settings.pop("kt.engine"))]
        command += [word for name, value in settings.items() for word in (flag, f"{name}={value}")]
        sample = measure([*command, self._lines])
        return Run(self._effort.lines, sample.seconds, sample.cpu_seconds)

    @cached_property
    def _pool(self) -> Path:
        (path := self._scratch / "pool").write_bytes(payload.pool())
        return path

    @cached_property
    def _lines(self) -> Path:
        payload.write_lines(path := self._scratch / "events.txt", self._effort.lines)
        return path


@contextmanager
def _shared_topic(node: Node, case: Case) -> Iterator[str | None]:
    """Kafka takes seconds to make and delete 200 partitions, so a round shares those."""
    if case.broker == KAFKA and case.partitions > 12:
        with node.fresh_topic(case.partitions) as topic:
            yield topic
    else:
        yield None


def _stored(node: Node, topic: str, partitions: int) -> tuple[int, int]:
    size = sum(segment.stat().st_size for segment in node.data.glob(f"{topic}-*/*.log"))
    return sum(end_offsets(node.address, topic, partitions)), size
