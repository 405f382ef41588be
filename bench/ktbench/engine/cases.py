"""Who races, with which settings, in which cases, and for what targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

KT_BROKER, KAFKA = "kt-broker", "Apache Kafka"
PARTS = ["small", "large", "threads", "latency", "console"]
BUFFER_BYTES = 32 << 20

Measure = Literal["rate", "cpu", "p99"]


@dataclass(frozen=True)
class Contender:
    """A way to produce: what runs it, in which mode, and whose names its settings have."""

    title: str
    driver: str
    mode: str
    dialect: str


CONTENDERS = {
    "bare": Contender("Bare loop", "c", "bare", "java"),
    "producev": Contender("rd_kafka_producev", "c", "producev", "rdkafka"),
    "produce_batch": Contender("rd_kafka_produce_batch", "c", "produce_batch", "rdkafka"),
    "java": Contender("Java", "java", "send", "java"),
    "franz": Contender("franz-go", "go", "send", "java"),
    "libkt": Contender("kt on librdkafka", "c", "single", "librdkafka"),
    "single": Contender("kt direct", "c", "single", "direct"),
    "batch": Contender("kt direct, batch sends", "c", "batch", "direct"),
    "kcat": Contender("kcat -P", "command", "kcat", "rdkafka"),
    "kt-produce": Contender("kt-produce --engine direct", "command", "kt-produce", "direct"),
}
PEERS = ("producev", "produce_batch", "java", "franz")


@dataclass(frozen=True)
class Target:
    """Bounds a contender's measure over that of the best of its rivals."""

    contender: str
    measure: Measure
    rivals: tuple[str, ...]
    bound: float
    """The least for a rate, and the most for a cost."""


@dataclass(frozen=True)
class Case:
    """One job, which all of `contenders` do."""

    part: str
    broker: str
    contenders: tuple[str, ...]
    partitions: int = 12
    keyed: bool = False
    size: int = 100
    codec: str = "none"
    threads: int = 1
    idempotent: bool = True
    """With acks=all; otherwise acks=1."""
    pace: int = 0
    """Records a second, sent with linger.ms=0; or 0 for as many as possible."""

    @property
    def title(self) -> str:
        """Tells it from the other cases on its broker."""
        words = [
            f"{self.size} B" if self.size < 1000 else f"{self.size // 1000} KB",
            "keyed" if self.keyed else "unkeyed",
            f"{self.partitions} partition{'s' * (self.partitions > 1)}",
            self.codec if self.codec != "none" else "",
            f"{self.threads} threads" if self.threads > 1 else "",
            "" if self.idempotent else "acks=1",
            f"{self.pace:,} a second" if self.pace else "",
            "from a file" if self.part == "console" else "",
        ]
        return ", ".join(filter(None, words))

    def targets(self) -> list[Target]:
        """Returns what the direct engine must achieve."""
        if self.part == "small":
            rivals, least = (PEERS, 2.0) if self.broker == KT_BROKER else (("bare",), 0.9)
            return [
                Target("single", "cpu", ("producev",), 1 / 4),
                Target("batch", "cpu", ("bare",), 2),
                Target("single", "rate", rivals, least),
                Target("batch", "rate", rivals, least),
            ]
        return {
            "large": [Target("single", "cpu", PEERS, 1), Target("single", "rate", PEERS, 1)],
            "threads": [],
            "latency": [Target("single", "p99", ("producev",), 1)],
            "console": [
                Target("kt-produce", "cpu", ("kcat",), 1 / 6),
                Target("kt-produce", "rate", ("kcat",), 4),
            ],
        }[self.part]

    def settings(self, contender: Contender) -> dict[str, object]:
        """Returns the same guarantees and batching for all, in the contender's own words."""
        # With keys every partition has batches open, and Java reserves batch.size for each.
        batch = {1: 1_000_000, 12: 250_000, 200: 32_768}[self.partitions if self.keyed else 1]
        shared: dict[str, object] = {
            "acks": "all" if self.idempotent else 1,
            "enable.idempotence": str(self.idempotent).lower(),
            "max.in.flight.requests.per.connection": 5,
            "compression.type": self.codec,
            "linger.ms": 0 if self.pace else 5,
            "batch.size": batch,
        }
        if contender.dialect == "rdkafka":
            if not self.idempotent:
                # Its requests hold one partition each, so it needs its default of no limit.
                del shared["max.in.flight.requests.per.connection"]
            return shared | {
                "batch.num.messages": 100_000,
                "queue.buffering.max.messages": 10_000_000,
                "queue.buffering.max.kbytes": BUFFER_BYTES >> 10,
                "partitioner": "murmur2_random",
                "socket.nagle.disable": "true",
            }
        shared["buffer.memory"] = BUFFER_BYTES
        if contender.driver == "java":
            # The kernel then sizes the socket's buffer, as it does for the others.
            return shared | {"send.buffer.bytes": -1, "enable.metrics.push": "false"}
        if contender.dialect == "java":
            return shared
        return shared | {"kt.engine": contender.dialect, "partitioner.class": "sticky"}


def _cases_on(broker: str) -> Iterator[Case]:
    small = Case("small", broker, ("bare", *PEERS, "single", "batch"))
    if broker == KT_BROKER:
        small = replace(small, contenders=("bare", *PEERS, "libkt", "single", "batch"))
    else:
        small = replace(small, contenders=("bare", "producev", "java", "franz", "single", "batch"))
    for partitions in (1, 12, 200):
        yield from (replace(small, partitions=partitions, keyed=keyed) for keyed in (False, True))
    if broker == KT_BROKER:
        yield replace(small, keyed=True, idempotent=False)

    large = Case("large", broker, (*PEERS, "single"))
    yield from (replace(large, size=size) for size in (1000, 10_000))
    for size in (100, 1000, 10_000) if broker == KT_BROKER else (1000,):
        yield from (replace(large, size=size, codec=codec) for codec in ("lz4", "zstd"))

    yield Case("latency", broker, ("producev", "libkt", "single"), partitions=1, pace=2000)
    if broker == KT_BROKER:
        threads = Case("threads", broker, (*PEERS, "single", "batch"), threads=4)
        yield from (replace(threads, keyed=keyed) for keyed in (False, True))
        yield Case("console", broker, ("kcat", "kt-produce"))


CASES = [*_cases_on(KT_BROKER), *_cases_on(KAFKA)]
