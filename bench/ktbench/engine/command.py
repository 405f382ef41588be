"""bench/run engine: its options, its brokers, and saving what it measures."""

import argparse
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ktbench import report
from ktbench.broker.nodes import KafkaNode, KtNode, Node
from ktbench.engine import suite, tables
from ktbench.engine.cases import CASES, CONTENDERS, KAFKA, KT_BROKER, PARTS, Case
from ktbench.engine.drivers import SOURCES
from ktbench.engine.results import Results
from ktbench.measure import installed, output_of
from ktdev import jars
from ktdev.broker import Broker
from ktdev.cluster import temporary_cluster
from ktdev.errors import DevError
from ktdev.layout import Spec

NAMES = ["engine", *(f"engine.{part}" for part in PARTS)]


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that only this suite has."""
    group = parser.add_argument_group("engine")
    group.add_argument(
        "--case",
        default="",
        metavar="TEXT",
        help="only cases with this in their name, such as 'kt-broker, 100 B, keyed'",
    )
    group.add_argument(
        "--only",
        action="append",
        choices=CONTENDERS,
        metavar="WHO",
        help=f"only this contender; may be repeated: {', '.join(CONTENDERS)}",
    )
    group.add_argument("--save", type=Path, help="where the results go (BUILD/engine.json)")


def _chosen(arguments: argparse.Namespace) -> Iterator[Case]:
    for case in CASES:
        contenders = tuple(name for name in case.contenders if name in (arguments.only or [name]))
        named = {"engine", f"engine.{case.part}"} & {*arguments.names}
        if named and contenders and arguments.case in f"{case.broker}, {case.title}":
            yield replace(case, contenders=contenders)


def _describe(effort: suite.Effort) -> str:
    kcat = re.search(r"Version (\S+) .*librdkafka (\S+)", output_of([installed("kcat"), "-V"]))
    franz = re.search(r"franz-go v(\S+)", (SOURCES / "franz/go.mod").read_text())
    assert kcat
    assert franz
    return (
        f"{report.machine()}, shared with the broker. librdkafka {kcat[2]}, kcat {kcat[1]}, "
        f"franz-go {franz[1]}, and the broker and Java producer of {jars.KAFKA[4].name}. "
        f"Medians of {effort.rounds} rounds, with turns of {effort.timed_ms} ms."
    )


@contextmanager
def _started(broker: str, build: Path, scratch: Path, kafka: Spec) -> Iterator[Node]:
    if broker == KAFKA:
        with temporary_cluster(kafka) as cluster:
            yield KafkaNode(cluster)
    else:
        # Like Kafka, it then answers acks=all without waiting for the disk.
        with Broker(build / "bin/kt-broker", scratch / "engine", {"kt.sync": "never"}) as server:
            yield KtNode(server)


def run(arguments: argparse.Namespace, build: Path, scratch: Path, kafka: Spec) -> Iterator[bool]:
    """Saves the results after every case, prints the tables, and yields each verdict."""
    if not {*NAMES} & {*arguments.names}:
        return
    if not (cases := list(_chosen(arguments))):
        raise DevError("no case of the engine suite matches --case and --only")
    effort = suite.QUICK if arguments.quick else suite.Effort()
    effort = replace(
        effort,
        rounds=arguments.rounds or effort.rounds,
        timed_ms=arguments.turn_ms or effort.timed_ms,
        lines=arguments.records or effort.lines,
    )
    results = Results(_describe(effort))
    with ExitStack() as cleanup:
        track = suite.Track(build, scratch, effort, cleanup)
        for broker in (KT_BROKER, KAFKA):
            if its_cases := [case for case in cases if case.broker == broker]:
                with _started(broker, build, scratch, kafka) as node:
                    for case in its_cases:
                        results.outcomes.append(track.race(node, case))
                        results.save(arguments.save or build / "engine.json")
    print(tables.markdown(results), flush=True)
    yield from (verdict.met for outcome in results.outcomes for verdict in outcome.verdicts())
