"""One soak: starts everything, keeps it busy, drains it and stops it."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event
from typing import TypeVar

from ktdev.broker import Broker
from ktdev.errors import DevError
from ktdev.wait import wait_until
from soaking import flows
from soaking.churn import Tools, churn
from soaking.ledger import Ledger
from soaking.programs import Agent, Program
from soaking.traffic import Collector, Feeder
from soaking.usage import Usage, cpu_seconds, usage_of

_ENGINES = ("librdkafka", "direct")
_TURN_S = 0.5
_TURNS_A_SAMPLE = 4
_TURNS_A_RELOAD = 20
_CHURN_PAUSE_S = 2
_P = TypeVar("_P", bound=Program)


class Soak:
    """The running system. `stack` ends whatever is left when it closes."""

    def __init__(self, programs: Path, folder: Path, seconds: float, stack: ExitStack) -> None:
        self.ledger = Ledger([*_ENGINES, "hdfs"])
        self.samples: dict[str, list[Usage]] = defaultdict(list)
        self.cpu: dict[str, float] = {}
        self.rounds = 0
        self._seconds, self._stack = seconds, stack
        self._retention_s = max(seconds / 10, 30)
        self._programs: list[Program] = []

        self._broker = stack.enter_context(self._new_broker(programs, folder))
        self._tools = Tools(programs, self._broker.bootstrap)
        for topic in ("in", "channel", *_ENGINES):
            self._broker.create_topic(topic, 3)
        self._broker.create_topic("compacted", config={"cleanup.policy": "compact"})
        for name in ("logs", "spool", "archive"):
            (folder / name).mkdir()

        site = flows.Site(folder, self._broker.bootstrap)
        collector = self._own(Agent(programs / "kt-agent", site, flows.collector))
        collector.await_ports(site.avro)
        edge = self._own(Agent(programs / "kt-agent", site, flows.edge))
        edge.await_ports(site.netcat, site.http, site.syslog)
        self.agents = [edge, collector]
        self._producers = self._start(folder, "produce", "--topic in --engine {0}")
        self._consumers = self._start(folder, "consume", "--topic {0} --group {0} --from-beginning")
        self._feeder = Feeder(site, self.ledger, self._producers)
        self._collector = Collector(site, self.ledger, self._consumers)

    def run(self, rate: int, progress: Callable[[float], None]) -> None:
        """Feeds `rate` records a second until the time is up. Calls `progress` each minute."""
        over = Event()
        with ThreadPoolExecutor(1) as pool:
            churning = pool.submit(self._churn, over)
            try:
                self._feed(rate, progress, churning.done)
            finally:
                over.set()
            churning.result()
        self.cpu = {name: cpu_seconds(pid) for name, pid in self._pids().items()}

    def finish(self) -> None:
        """Waits for the records under way, then stops each command as a user would."""
        for producer in self._producers.values():
            producer.finish(terminate=False)
        with suppress(TimeoutError):  # The ledger will name what is missing.
            wait_until(self._has_drained, timeout=120)
        for program in (*self.agents, *self._consumers.values()):
            program.finish(terminate=True)
        self._collector.collect()
        earliest = self._tools.run("topics --offsets --topic in --time earliest").splitlines()
        if self._seconds > 2 * self._retention_s and all(row.endswith(":0") for row in earliest):
            raise DevError("retention deleted nothing")

    def _new_broker(self, programs: Path, folder: Path) -> Broker:
        settings = {
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "log.roll.ms": 10_000,
            "log.retention.ms": int(self._retention_s * 1000),
            "log.retention.check.interval.ms": 2000,
            "log.cleaner.backoff.ms": 2000,
        }
        return Broker(programs / "kt-broker", folder / "broker", settings)

    def _own(self, program: _P) -> _P:
        self._stack.callback(program.kill)
        self._programs.append(program)
        return program

    def _start(self, folder: Path, tool: str, options: str) -> dict[str, Program]:
        commands = {
            name: self._tools.command(f"{tool} {options.format(name)}") for name in _ENGINES
        }
        return {
            name: self._own(Program(f"{tool}-{name}", folder, *command))
            for name, command in commands.items()
        }

    def _churn(self, over: Event) -> None:
        while not over.wait(_CHURN_PAUSE_S):
            churn(self._tools, self.rounds)
            self.rounds += 1

    def _feed(
        self, rate: int, progress: Callable[[float], None], failed: Callable[[], bool]
    ) -> None:
        started = time.monotonic()
        turn = 0
        while (elapsed := time.monotonic() - started) < self._seconds and not failed():
            turn += 1
            self._feeder.feed(int(rate * _TURN_S))
            if turn % _TURNS_A_RELOAD == 0:
                self.agents[turn // _TURNS_A_RELOAD % 2].reload()
            if turn % _TURNS_A_SAMPLE == 1:
                self._observe()
            if turn * _TURN_S % 60 == 0:
                progress(elapsed)
            time.sleep(max(started + turn * _TURN_S - time.monotonic(), 0))

    def _observe(self) -> None:
        for name, pid in self._pids().items():
            self.samples[name].append(usage_of(pid, self._broker.data.resolve()))
        for agent in self.agents:
            agent.scrape()
        self._collector.collect()

    def _pids(self) -> dict[str, int]:
        if not (broker := self._broker.pid):
            raise DevError("kt-broker has ended")
        for program in self._programs:
            program.check()
        return {"broker": broker} | {each.name: each.process.pid for each in self._programs}

    def _has_drained(self) -> bool:
        self._collector.collect()
        return not self.ledger.missing()
