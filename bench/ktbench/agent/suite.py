"""kt-agent against Flume on the same configuration, and against rsyslog on the same job."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ktbench.agent import flows
from ktbench.agent.avro import Collector, Sender
from ktbench.agent.flows import DEFAULT, TUNED, Batching, Properties
from ktbench.agent.pipes import Pipe, call_feed, file_feed, running
from ktbench.bench import PARTITIONS, Bench
from ktbench.broker.loads import leads
from ktbench.figures import Comparison, Figure, table_head
from ktbench.measure import cpu_seconds, megabytes, output_of
from ktbench.race import NO_TARGETS, Contender, Result, Targets, race
from ktdev.admin import end_offsets
from ktdev.daemon import Daemon
from ktdev.errors import DevError
from ktdev.flume import agent_command
from ktdev.ports import free_port, is_listening
from ktdev.wait import wait_until

FLUME, KT, RSYSLOG = "Flume", "kt-agent", "rsyslog"
FLUME_HEAP = "512m"

_MEMORY_TARGETS = Targets(least_ratio=4, most_memory_share=0.1)
_DURABLE_TARGETS = Targets(least_ratio=20, ahead_of=RSYSLOG)

PipeMaker = Callable[[str, Batching], AbstractContextManager[Pipe]]


@dataclass(frozen=True)
class Track:
    """Starts agents, by name, between their two ends."""

    bench: Bench
    events: int | None
    """Replaces each race's own sizes."""
    idle_seconds: float

    @contextmanager
    def file_to_kafka(
        self, name: str, batching: Batching, channel: Properties, polling: Properties
    ) -> Iterator[Pipe]:
        """The agent follows a folder, and produces to a topic of its own."""
        logs = self.bench.scratch / name / "logs"
        logs.mkdir(parents=True)
        bootstrap = self.bench.cluster.bootstrap
        with self.bench.fresh_topic() as topic:
            wait_until(lambda: leads(bootstrap, topic, PARTITIONS), f"Kafka to lead {topic}")
            if name == RSYSLOG:
                text = flows.rsyslog_text(logs, bootstrap, topic, batching)
            else:
                source = {**flows.taildir_source(logs, batching), **polling}
                sink = flows.kafka_sink(bootstrap, topic, batching)
                text = flows.flume_text(source, channel, sink)

            def stored() -> int:
                return sum(end_offsets(bootstrap, topic, PARTITIONS))

            with self._start(name, text) as daemon:
                yield Pipe(daemon, file_feed(logs), stored, batching.events)

    @contextmanager
    def avro_to_avro(self, name: str, batching: Batching) -> Iterator[Pipe]:
        """The agent is a middle tier."""
        port = free_port()
        with closing(Collector()) as collector:
            sink = flows.avro_sink(collector.port, batching)
            text = flows.flume_text(flows.avro_source(port), flows.MEMORY_CHANNEL, sink)
            with self._start(name, text) as daemon:
                daemon.wait_for(lambda: is_listening(port))
                with closing(Sender(port, batching.events)) as sender:
                    yield Pipe(daemon, call_feed(sender.send), collector.arrived, batching.events)

    def race(
        self,
        title: str,
        make_pipe: PipeMaker,
        batching: Batching,
        sizes: dict[str, int],
        targets: Targets = NO_TARGETS,
    ) -> Result:
        """Races agents that run throughout. `sizes` has each one's events a run, Flume's first."""
        with ExitStack() as stack:
            contenders = []
            for name, events in sizes.items():
                pipe = stack.enter_context(make_pipe(name, batching))
                run = partial(pipe.run, self.events or events)
                contenders.append(Contender(name, run, targets if name == KT else NO_TARGETS))
            peer, *others = contenders
            return race(f"{title}, {batching.title}", peer, others, self.bench.rounds)

    def _start(self, name: str, text: str) -> AbstractContextManager[Daemon]:
        conf = self.bench.scratch / name / "agent.conf"
        conf.parent.mkdir(exist_ok=True)
        conf.write_text(text)
        return running(conf.parent, self._command(name, conf))

    def _command(self, name: str, conf: Path) -> list[str]:
        if name == FLUME:
            command = agent_command(conf, conf.parent, flows.NAME, quick=False, heap=FLUME_HEAP)
            # flume-ng leaves the collector and the compiler at the JVM's defaults.
            return [word for word in command if not word.startswith("-XX:")]
        if name == RSYSLOG:
            return [rsyslogd(), "-n", "-iNONE", "-f", str(conf)]
        return [str(self.bench.program("bin/kt-agent")), "-n", flows.NAME, "-f", str(conf)]


def rsyslogd() -> str:
    """Returns its path, which is not on every user's PATH."""
    if path := shutil.which("rsyslogd", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])):
        return path
    raise DevError("the benchmarks need rsyslogd; install the package rsyslog-kafka")


def warm_up(bench: Bench) -> None:
    """Gives Kafka's JIT compiler its work first, and touches the pages that the races will use."""
    with bench.fresh_topic() as topic:
        for _ in range(2 * bench.rounds):
            output_of([*bench.kt("kt-produce"), "--topic", topic, bench.lines])
    bench.lines.unlink()


# The sizes give each agent a second or more of work, and keep a race under a minute.


def kafka(track: Track) -> Iterator[Result]:
    """File to Kafka through the memory channel."""
    title = "File to Kafka, memory channel"
    pipe = partial(track.file_to_kafka, channel=flows.MEMORY_CHANNEL, polling=flows.PROMPT_POLLING)
    sizes = {FLUME: 1_500_000, KT: 3_000_000}
    yield track.race(title, pipe, TUNED, sizes, _MEMORY_TARGETS)
    yield track.race(title, pipe, DEFAULT, {FLUME: 300_000, KT: 1_000_000})


def avro(track: Track) -> Iterator[Result]:
    """Avro to Avro through the memory channel."""
    title, pipe = "Avro to Avro, memory channel", track.avro_to_avro
    sizes = {FLUME: 2_000_000, KT: 6_000_000}
    yield track.race(title, pipe, TUNED, sizes, _MEMORY_TARGETS)
    yield track.race(title, pipe, DEFAULT, {FLUME: 600_000, KT: 1_500_000})


def durable(track: Track) -> Iterator[Result]:
    """File to Kafka through the file channel."""
    title = "File to Kafka, file channel"
    pipe = partial(track.file_to_kafka, channel=flows.FILE_CHANNEL, polling=flows.PROMPT_POLLING)
    sizes = {FLUME: 120_000, KT: 2_000_000, RSYSLOG: 500_000}
    yield track.race(title, pipe, TUNED, sizes, _DURABLE_TARGETS)
    yield track.race(title, pipe, DEFAULT, {FLUME: 80_000, KT: 1_000_000, RSYSLOG: 300_000})


@dataclass(frozen=True)
class Rest:
    """What idle agents cost."""

    comparisons: list[Comparison]

    @property
    def meets_targets(self) -> bool:
        """Whether every figure met its target."""
        return all(comparison.meets_targets for comparison in self.comparisons)

    def table(self) -> str:
        """Returns a heading and a row for each figure."""
        rows = "".join(f"{comparison.row()}\n" for comparison in self.comparisons)
        return f"### Idle, file to Kafka\n\n{table_head(FLUME, KT)}\n{rows}"


def idle(track: Track) -> Iterator[Rest]:
    """Agents that have delivered one batch, and then have nothing to do."""
    start = partial(track.file_to_kafka, batching=DEFAULT, channel=flows.MEMORY_CHANNEL, polling={})
    with start(FLUME) as flume, start(KT) as kt:
        pipes = (flume, kt)
        for pipe in pipes:
            pipe.wake()
        time.sleep(track.idle_seconds / 2)  # The JVM goes on compiling for a while.
        before = [cpu_seconds(pipe.pid) for pipe in pipes]
        time.sleep(track.idle_seconds)
        used = [cpu_seconds(pipe.pid) - then for pipe, then in zip(pipes, before, strict=True)]
        cpu = [[seconds / track.idle_seconds * 1e3] for seconds in used]
        memory = [[megabytes(pipe.pid, "VmRSS")] for pipe in pipes]
    yield Rest(
        [
            Comparison(Figure("Resident MB", under=10), *memory),
            Comparison(Figure("CPU ms a second", under=1), *cpu),
        ]
    )
