"""The command line of bench/run."""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from ktbench import client, report
from ktbench.bench import PARTITIONS, RECORD_BYTES, Bench
from ktbench.measure import output_of
from ktbench.race import Result
from ktdev.cluster import Cluster, temporary_cluster
from ktdev.errors import DevError
from ktdev.layout import Spec

ROOT = Path(__file__).resolve().parents[2]

Benchmark = Callable[[Bench], Iterator[Result]]
SUITES: dict[str, list[Benchmark]] = {
    "client": [client.produce, client.consume, client.library, client.topics],
}


def _choices() -> dict[str, list[Benchmark]]:
    singles = {
        f"{suite}.{benchmark.__name__}": [benchmark]
        for suite, benchmarks in SUITES.items()
        for benchmark in benchmarks
    }
    return SUITES | singles


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Races kt against its peers on one broker, and prints Markdown tables. "
        "Exits 1 if a run fails or, except with --quick, a target is missed.",
    )
    parser.add_argument(
        "names", nargs="+", choices=_choices(), metavar="NAME", help=", ".join(_choices())
    )
    parser.add_argument("--quick", action="store_true", help="only check that everything runs")
    parser.add_argument("--records", type=_positive, help="records a run (default 5,000,000)")
    parser.add_argument("--rounds", type=_positive, help="measured runs of each (default 5)")
    parser.add_argument("--build", type=Path, help="use this build instead of making build-bench/")
    parser.add_argument("--cluster", type=Path, help="use this scripts/kafka-cluster folder")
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


def _run(arguments: argparse.Namespace, stack: ExitStack) -> bool:
    build = arguments.build.resolve() if arguments.build else _build()
    if arguments.cluster:
        cluster = Cluster(arguments.cluster)
    else:
        # A deleted topic's pages then serve the next run; fresh ones are several times slower.
        spec = Spec(quick=False, settings={"log.segment.delete.delay.ms": "0"})
        cluster = stack.enter_context(temporary_cluster(spec))
    bench = Bench(
        build,
        cluster,
        scratch=Path(stack.enter_context(TemporaryDirectory(prefix="kt-bench-"))),
        records=arguments.records or (100_000 if arguments.quick else 5_000_000),
        rounds=arguments.rounds or (1 if arguments.quick else 5),
    )
    print(_describe(bench), flush=True)
    all_met = True
    for name in arguments.names:
        for benchmark in _choices()[name]:
            for result in benchmark(bench):
                print(report.table(result), flush=True)
                all_met &= result.meets_targets
    return all_met


def main() -> int:
    """Returns the exit status."""
    arguments = _parse_arguments()
    try:
        with ExitStack() as stack:
            all_met = _run(arguments, stack)
    except DevError as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0 if all_met or arguments.quick else 1
