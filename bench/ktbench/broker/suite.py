"""The benchmarks of kt-broker. Each yields rows of one table."""

import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ktbench.bench import PARTITIONS
from ktbench.broker import loads
from ktbench.broker.nodes import Node
from ktbench.figures import Comparison, Figure


@dataclass(frozen=True)
class Effort:
    """How much work a round is."""

    rounds: int = 5
    gigabytes: float = 1
    latency_samples: int = 2000
    synced_seconds: float = 0.6
    stored_gigabytes: float = 10
    warm_ups: int = 4
    """Unmeasured rounds: Kafka's JIT compiler needs several gigabytes."""


QUICK = Effort(1, 0.05, 200, 0.2, 0.1, 1)


@dataclass(frozen=True)
class Duel:
    """The two brokers, of which one works at a time."""

    kafka: Node
    kt: Node
    effort: Effort

    def compare(
        self,
        figures: Sequence[Figure],
        run: Callable[[Node], Sequence[float]],
        *,
        rounds: int | None = None,
        warm_ups: int | None = None,
    ) -> Iterator[Comparison]:
        """Calls `run`, which returns a value for each figure, on the brokers in alternation."""
        warm_ups = self.effort.warm_ups if warm_ups is None else warm_ups
        order = [self.kafka, self.kt]
        taken: dict[Node, list[Sequence[float]]] = {node: [] for node in order}
        for _ in range(warm_ups + (rounds or self.effort.rounds)):
            for node in order:
                taken[node].append(run(node))
            order.reverse()
        kafka, kt = (zip(*values[warm_ups:], strict=True) for values in taken.values())
        return map(Comparison, figures, kafka, kt)


def start(duel: Duel) -> Iterator[Comparison]:
    """From exec to the first Metadata answer, with no topics, and the memory at that moment."""

    def run(node: Node) -> list[float]:
        node.end(kill=False)
        return [node.time_start(node.answers) * 1e3, node.megabytes("VmRSS")]

    figures = [Figure("Ready, ms", at_most=1 / 100), Figure("Resident when idle, MB", under=10)]
    return duel.compare(figures, run, rounds=min(duel.effort.rounds, 3), warm_ups=0)


def throughput(duel: Duel) -> Iterator[Comparison]:
    """Bulk writes with acks=1 and reads from the page cache, and the peak memory after them."""

    def move(node: Node, topic: str, *, fetch: bool) -> list[float]:
        cpu, started = node.cpu_seconds(), time.perf_counter()
        gigabytes = loads.bulk(node.address, topic, duel.effort.gigabytes, fetch=fetch)
        seconds = time.perf_counter() - started
        return [gigabytes * 1e3 / seconds, (node.cpu_seconds() - cpu) / gigabytes]

    def run(node: Node) -> list[float]:
        with node.fresh_topic(PARTITIONS) as topic:
            produced, fetched = move(node, topic, fetch=False), move(node, topic, fetch=True)
            return [*produced, *fetched, node.megabytes("VmHWM")]

    figures = [
        Figure("Produce, MB/s", at_least=1),
        Figure("Produce, broker CPU s/GB", at_most=1 / 2),
        Figure("Fetch, MB/s", at_least=1),
        Figure("Fetch, broker CPU s/GB", at_most=1 / 2),
        Figure("Peak resident under load, MB", at_most=1 / 20),
    ]
    return duel.compare(figures, run)


def latency(duel: Duel) -> Iterator[Comparison]:
    """One record at a time, with acks=1, to a consumer that is waiting for it."""

    def run(node: Node) -> list[float]:
        with node.fresh_topic(1) as topic:
            seconds = list(loads.latencies(node.address, topic, duel.effort.latency_samples))
        percentiles = statistics.quantiles(seconds, n=100)
        return [percentiles[49] * 1e6, percentiles[98] * 1e6]

    figures = [
        Figure("Produce to consume, p50 µs"),
        Figure("Produce to consume, p99 µs", at_most=1),
    ]
    return duel.compare(figures, run)


def synced(duel: Duel) -> Iterator[Comparison]:
    """Small writes that are answered only when they are on disk."""

    def rate(topics: dict[Node, str], partitions: int, node: Node) -> list[float]:
        seconds = duel.effort.synced_seconds
        return [loads.synced_rate(node.address, topics[node], partitions, seconds)]

    for partitions, title in ((1, "1 partition"), (100, "100 partitions")):
        with (
            duel.kafka.fresh_topic(partitions, synced=True) as theirs,
            duel.kt.fresh_topic(partitions, synced=True) as ours,
        ):
            run = partial(rate, {duel.kafka: theirs, duel.kt: ours}, partitions)
            yield from duel.compare([Figure(f"Synced writes/s, {title}")], run, warm_ups=2)


def restart(duel: Duel) -> Iterator[Comparison]:
    """From exec until the last batch of each partition is served, once after each kind of end."""
    gigabytes = duel.effort.stored_gigabytes

    def run(node: Node) -> list[float]:
        with node.fresh_topic(PARTITIONS) as topic:
            loads.bulk(node.address, topic, gigabytes, fetch=False)
            serves = partial(loads.serves_last_batches, node.address, topic, gigabytes)
            times = []
            for kill in (True, False):
                node.end(kill=kill)
                os.sync()  # Or the start would queue behind the kernel's writing.
                times.append(node.time_start(serves) * 1e3)
            return times

    figures = [
        Figure(f"Restart with {gigabytes:g} GB after {end}, ms") for end in ("SIGKILL", "SIGTERM")
    ]
    return duel.compare(figures, run, rounds=1, warm_ups=0)
