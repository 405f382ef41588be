"""The console tools and libkt, against kcat, plain librdkafka and Kafka's own tools."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from ktbench.bench import Bench
from ktbench.measure import Command, Sample, measure, output_of
from ktbench.race import Contender, Result, Targets, race
from ktdev.errors import DevError
from ktdev.java import tool_command

MOST_MB = 64

# kt's defaults, spelled out for both sides.
MATCHED = {"acks": "all", "enable.idempotence": "true", "linger.ms": "5", "batch.size": "1000000"}
# Left alone, librdkafka would close a batch at 10,000 records, before it reaches batch.size.
RDKAFKA_PRODUCER = MATCHED | {"batch.num.messages": "100000"}
# Left alone, librdkafka stops fetching for a second whenever its queue fills, and waits half a
# second to learn that it is at the end.
RDKAFKA_CONSUMER = {
    "queued.min.messages": "10000000",
    "queued.max.messages.kbytes": "2097151",
    "fetch.wait.max.ms": "10",
}


def _flags(flag: str, properties: Mapping[str, str]) -> list[str]:
    return [word for name, value in properties.items() for word in (flag, f"{name}={value}")]


def _producing(bench: Bench, command: Command) -> Callable[[], Sample]:
    """`command` ends with the flag that takes the topic."""

    def run() -> Sample:
        with bench.fresh_topic() as topic:
            sample = measure([*command, topic, bench.lines])
            bench.expect_all_stored(topic)
        return replace(sample, records=bench.records)

    return run


def produce(bench: Bench) -> Iterator[Result]:
    """kt-produce against kcat."""
    cases: list[tuple[str, Mapping[str, str], Mapping[str, str]]] = [
        ("same acks and batching", RDKAFKA_PRODUCER, MATCHED),
        ("every default", {}, {}),
    ]
    for title, theirs, ours in cases:
        kcat = bench.kcat("-P", "-l", *_flags("-X", theirs), "-t")
        kt = [*bench.kt("kt-produce"), *_flags("--command-property", ours), "--topic"]
        yield race(
            f"Producing from a file, {title}",
            Contender("kcat -P", _producing(bench, kcat)),
            [Contender("kt-produce", _producing(bench, kt), Targets(1.5, MOST_MB))],
            bench.rounds,
        )


def warm_up(bench: Bench) -> None:
    """Gives Kafka's JIT compiler its work first, so that it does not run during the first race."""
    for _ in range(bench.rounds):
        with bench.fresh_topic() as topic:
            flags = _flags("-X", RDKAFKA_PRODUCER)
            output_of(bench.kcat("-P", "-l", *flags, "-t", topic, str(bench.lines)))
            reader = [*bench.kt("kt-consume"), "--topic", topic, "--from-beginning", "--until-end"]
            _consuming(bench, reader)()


def _consuming(bench: Bench, command: Command) -> Callable[[], Sample]:
    def run() -> Sample:
        output = bench.scratch / "consumed.txt"
        sample = measure(command, output)
        printed, expected = output.stat().st_size, bench.lines.stat().st_size
        output.unlink()
        if printed != expected:
            raise DevError(f"{command[0]} printed {printed} bytes, not {expected}")
        return replace(sample, records=bench.records)

    return run


def consume(bench: Bench) -> Iterator[Result]:
    """kt-consume against kcat."""
    with bench.fresh_topic() as topic:
        output_of(bench.kcat("-P", "-l", "-t", topic, str(bench.lines)))
        bench.expect_all_stored(topic)
        kt = [*bench.kt("kt-consume"), "--topic", topic, "--from-beginning", "--until-end"]
        for title, theirs in (("kcat tuned", RDKAFKA_CONSUMER), ("every default", {})):
            kcat = bench.kcat("-C", "-t", topic, "-o", "beginning", "-e", "-q")
            yield race(
                f"Consuming to a file, {title}",
                Contender("kcat -C", _consuming(bench, [*kcat, *_flags("-X", theirs)])),
                [Contender("kt-consume", _consuming(bench, kt), Targets(1.2, MOST_MB))],
                bench.rounds,
            )


def _sending(bench: Bench, mode: str, properties: Mapping[str, str]) -> Callable[[], Sample]:
    """The time is the program's own, from its first send to its last report."""

    def run() -> Sample:
        output = bench.scratch / "seconds.txt"
        loop: Command = [bench.program("bench/send_loop"), mode, bench.cluster.bootstrap]
        settings = [f"{name}={value}" for name, value in properties.items()]
        with bench.fresh_topic() as topic:
            sample = measure([*loop, topic, bench.records, *settings], output)
            bench.expect_all_stored(topic)
        return replace(sample, seconds=float(output.read_text()), records=bench.records)

    return run


def library(bench: Bench) -> Iterator[Result]:
    """libkt against a plain librdkafka loop."""
    ours = [
        Contender(
            f"libkt {mode} sends, {partitioner}",
            _sending(bench, mode, MATCHED | {"partitioner.class": partitioner}),
            Targets(target),
        )
        for mode, target in (("single", 0.9), ("batch", 1.2))
        for partitioner in ("classic", "sticky")
    ]
    peer = Contender("rd_kafka_producev, sticky", _sending(bench, "rdkafka", RDKAFKA_PRODUCER))
    yield race("Sending from C", peer, ours, bench.rounds)


def _listing(bench: Bench, command: Command, topic: str) -> Callable[[], Sample]:
    def run() -> Sample:
        output = bench.scratch / "topics.txt"
        sample = measure([*command, "--list"], output)
        if topic not in output.read_text().splitlines():
            raise DevError(f"{command[0]} did not list {topic}")
        return sample

    return run


def topics(bench: Bench) -> Iterator[Result]:
    """kt-topics --list against kafka-topics.sh."""
    with bench.fresh_topic() as topic:
        java = tool_command("topics", bench.cluster.spec.version, quick=False)
        theirs = [*java, "--bootstrap-server", bench.cluster.bootstrap]
        yield race(
            "Listing topics",
            Contender("kafka-topics.sh --list", _listing(bench, theirs, topic)),
            [
                Contender(
                    "kt-topics --list", _listing(bench, bench.kt("kt-topics"), topic), Targets(30)
                )
            ],
            bench.rounds,
        )
