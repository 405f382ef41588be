"""The command line of bench/run."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ktbench import client, report, stopwatch
from ktbench.agent import suite as agents
from ktbench.bench import PARTITIONS, RECORD_BYTES, Bench
from ktbench.broker import suite
from ktbench.broker.nodes import KafkaNode, KtNode
from ktbench.engine import command as engine
from ktbench.figures import table_head
from ktbench.measure import output_of
from ktbench.race import Result
from ktbench.scaling import command as scaling
from ktdev.broker import Broker
from ktdev.cluster import Cluster, temporary_cluster
from ktdev.errors import DevError
from ktdev.jars import FLUME, KAFKA
from ktdev.layout import Spec
from ktdev.ports import free_port

ROOT = Path(__file__).resolve().parents[2]

CLIENT = [client.produce, client.consume, client.library, client.topics]
# Those that restart the brokers come first and last, so that Kafka stays warm in between.
BROKER = [suite.start, suite.throughput, suite.latency, suite.synced, suite.restart]
AGENT: list[Callable[[agents.Track], Iterator[Result | agents.Rest]]] = [
    agents.kafka,
    agents.avro,
    agents.durable,
    agents.idle,
]
_NAMES = [
    *("client", *(f"client.{benchmark.__name__}" for benchmark in CLIENT)),
    *("broker", *(f"broker.{benchmark.__name__}" for benchmark in BROKER)),
    *("agent", *(f"agent.{benchmark.__name__}" for benchmark in AGENT)),
    "perf",
    *engine.NAMES,
    *("scaling", *(f"scaling.{case.__name__}" for case in scaling.CASES)),
]
# A deleted topic's pages then serve the next run; fresh ones are several times slower.
# With no delay at all, Kafka would spend CPU on looking for such topics.
_PROMPT_DELETION = {"log.segment.delete.delay.ms": "100", "log.initial.task.delay.ms": "100"}
_STOCK_KAFKA = Spec(quick=False, settings=_PROMPT_DELETION)

Benchmark = TypeVar("Benchmark", bound=Callable[..., object])


def _chosen(names: list[str], prefix: str, benchmarks: list[Benchmark]) -> list[Benchmark]:
    return [one for one in benchmarks if prefix in names or f"{prefix}.{one.__name__}" in names]


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Races kt against its peers, and prints Markdown tables. "
        "Exits 1 if a run fails or, except with --quick, a target is missed.",
    )
    parser.add_argument("names", nargs="+", choices=_NAMES, metavar="NAME", help=", ".join(_NAMES))
    parser.add_argument("--quick", action="store_true", help="only check that everything runs")
    parser.add_argument(
        "--records",
        type=_positive,
        help="records a run (client: 5,000,000; perf: 10,000,000; agent: by race; "
        "engine.console: 3,000,000)",
    )
    parser.add_argument(
        "--rounds", type=_positive, help="measured runs (5; agent, engine, scaling: 3)"
    )
    parser.add_argument("--turn-ms", type=_positive, help="engine: how long a run sends (200)")
    parser.add_argument("--build", type=Path, help="use this build instead of making build-bench/")
    parser.add_argument("--cluster", type=Path, help="client, agent: use this kafka-cluster folder")
    engine.add_options(parser)
    return parser.parse_args()


def _build() -> Path:
    folder = ROOT / "build-bench"
    for step in (["-S", ROOT, "-B", folder, "-DKT_BUILD_BENCH=ON"], ["--build", folder, "-j4"]):
        if subprocess.run(["cmake", *map(str, step)], stdout=sys.stderr, check=False).returncode:
            raise DevError("the build failed")
    return folder


def _describe(bench: Bench) -> str:
    kcat = re.search(r"Version (\S+) .*librdkafka (\S+)", output_of(bench.kcat("-V")))
    peers = f"kcat {kcat[1]} on librdkafka {kcat[2]}, " if kcat else ""
    return (
        f"{report.machine()}, shared with the broker; {peers}Kafka {bench.cluster.spec.version}.\n"
        f"{bench.records:,} records of {RECORD_BYTES} bytes, {PARTITIONS} partitions. "
        f"Medians of {bench.rounds} alternating runs, with the range in brackets.\n"
    )


def _run_client(arguments: argparse.Namespace, build: Path, scratch: Path) -> Iterator[bool]:
    """Prints each result, and yields whether it met its targets."""
    if not (benchmarks := _chosen(arguments.names, "client", CLIENT)):
        return
    given = arguments.cluster
    with nullcontext(Cluster(given)) if given else temporary_cluster(_STOCK_KAFKA) as cluster:
        records = arguments.records or (100_000 if arguments.quick else 5_000_000)
        rounds = arguments.rounds or (1 if arguments.quick else 5)
        bench = Bench(build, cluster, scratch, records, rounds)
        print(_describe(bench), flush=True)
        client.warm_up(bench)
        for benchmark in benchmarks:
            for result in benchmark(bench):
                print(report.table(result), flush=True)
                yield result.meets_targets


def _run_broker(arguments: argparse.Namespace, build: Path, scratch: Path) -> Iterator[bool]:
    """The same for kt-broker. It restarts Kafka, so it never uses --cluster."""
    if not (benchmarks := _chosen(arguments.names, "broker", BROKER)):
        return
    if not (program := build / "bin/kt-broker").is_file():
        raise DevError(f"{program} is missing; build it")
    effort = suite.QUICK if arguments.quick else suite.Effort()
    effort = replace(effort, rounds=arguments.rounds or effort.rounds)
    with (
        temporary_cluster(_STOCK_KAFKA) as cluster,
        Broker(program, scratch / "kt-broker", port=free_port()) as broker,
    ):
        duel = suite.Duel(KafkaNode(cluster), KtNode(broker), effort)
        print(f"{report.machine()}, shared with the client; {KAFKA[_STOCK_KAFKA.version].name}.")
        head = table_head("Apache Kafka", "kt-broker")
        print(f"Medians of alternating runs, with the range in brackets.\n\n{head}", flush=True)
        for benchmark in benchmarks:
            for comparison in benchmark(duel):
                print(comparison.row(), flush=True)
                yield comparison.meets_targets


def _run_agent(arguments: argparse.Namespace, build: Path, scratch: Path) -> Iterator[bool]:
    """The same for kt-agent."""
    if not (benchmarks := _chosen(arguments.names, "agent", AGENT)):
        return
    given, quick = arguments.cluster, arguments.quick
    with nullcontext(Cluster(given)) if given else temporary_cluster(_STOCK_KAFKA) as cluster:
        rounds = arguments.rounds or (1 if quick else 3)
        bench = Bench(build, cluster, scratch / "agent", 10_000 if quick else 3_000_000, rounds)
        bench.scratch.mkdir()
        events = arguments.records or (10_000 if quick else None)
        track = agents.Track(bench, events, idle_seconds=1 if quick else 10)
        print(
            f"{report.machine()}, shared with both ends; Kafka {cluster.spec.version}, "
            f"{FLUME.name} with -Xmx{agents.FLUME_HEAP}.\nEvents of {RECORD_BYTES} bytes. "
            f"Medians of {rounds} alternating runs, with the range in brackets.\n",
            flush=True,
        )
        if benchmarks != [agents.avro]:
            agents.warm_up(bench)
        for benchmark in benchmarks:
            for result in benchmark(track):
                print(
                    report.table(result) if isinstance(result, Result) else result.table(),
                    flush=True,
                )
                yield result.meets_targets


def _run_perf(arguments: argparse.Namespace, build: Path, scratch: Path) -> Iterator[bool]:
    """The same for kt-perf's agreement with a stopwatch, on a kt-broker."""
    if "perf" not in arguments.names:
        return
    records = arguments.records or (100_000 if arguments.quick else 10_000_000)
    with Broker(build / "bin/kt-broker", scratch / "perf") as broker:
        print(f"{report.machine()}, shared with kt-broker.\n\n{stopwatch.TABLE_HEAD}", flush=True)
        for agreement in stopwatch.Stopwatch(build / "bin/kt-perf", broker, records).agreements():
            print(agreement.row(), flush=True)
            yield agreement.meets_targets


def _run_engine(arguments: argparse.Namespace, build: Path, scratch: Path) -> Iterator[bool]:
    """The same for the direct engine. It starts its own brokers."""
    return engine.run(arguments, build, scratch, _STOCK_KAFKA)


def _run_scaling(arguments: argparse.Namespace, build: Path, scratch: Path) -> Iterator[bool]:
    """The same for the CPU time that ten times the input takes."""
    rounds = arguments.rounds or (1 if arguments.quick else 3)
    for case in _chosen(arguments.names, "scaling", scaling.CASES):
        yield from scaling.compare(case, build / "bin", scratch, rounds, quick=arguments.quick)


def main() -> int:
    """Returns the exit status."""
    arguments = _parse_arguments()
    try:
        build = arguments.build.resolve() if arguments.build else _build()
        with TemporaryDirectory(prefix="kt-bench-") as scratch:
            verdicts = [
                met
                for run in (
                    _run_client,
                    _run_broker,
                    _run_agent,
                    _run_perf,
                    _run_engine,
                    _run_scaling,
                )
                for met in run(arguments, build, Path(scratch))
            ]
    except (DevError, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0 if all(verdicts) or arguments.quick else 1
