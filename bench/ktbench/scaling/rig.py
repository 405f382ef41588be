"""A fresh kt-broker and folder, in which a case notes the CPU time of each of its steps."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from urllib.request import ProxyHandler, build_opener

from ktbench.agent.flows import NAME, Properties, flume_text
from ktbench.measure import cpu_seconds, measure
from ktdev.broker import Broker
from ktdev.errors import DevError
from ktdev.ports import HOST, free_port, is_listening
from ktdev.wait import wait_until

_PATIENCE_S = 600


@dataclass(frozen=True)
class Rig:
    """`costs` gets the seconds of CPU, the kernel's included, under each step's name."""

    programs: Path
    folder: Path
    broker: Broker
    costs: dict[str, float] = field(default_factory=dict)

    def tool(self, step: str, words: str, *files: Path, lines: int | None = None) -> None:
        """Runs a command such as "topics --list", which must print `lines` lines if given."""
        name, *options = words.split()
        cluster = ["--bootstrap-server", self.broker.bootstrap]
        output = self.folder / "output"
        sample = measure([self.programs / f"kt-{name}", *cluster, *options, *files], output)
        self.costs[step] = sample.cpu_seconds
        with output.open("rb") as file:
            if lines is not None and (printed := sum(1 for _ in file)) != lines:
                raise DevError(f"kt-{words} printed {printed} lines, not {lines}")

    @contextmanager
    def serving(self, step: str) -> Iterator[None]:
        """Notes what the broker spends during the block."""
        before = self._broker_cpu()
        yield
        self.costs[f"kt-broker, {step}"] = self._broker_cpu() - before

    def restart(self) -> None:
        """Notes the broker's start after a kill, and after a clean stop."""
        for signal in ("SIGKILL", "SIGTERM"):
            self.broker.restart(kill=signal == "SIGKILL")
            self.costs[f"kt-broker, start after {signal}"] = self._broker_cpu()

    def agent(self, step: str, events: int, *parts: Properties) -> None:
        """Runs a source, a channel and a sink until `events` are delivered."""
        home = self.folder / f"agent-{len(self.costs)}"
        home.mkdir()
        (home / "conf").write_text(flume_text(*parts))
        port = free_port()
        monitoring = ["-Dflume.monitoring.type=http", f"-Dflume.monitoring.port={port}"]
        command = [str(self.programs / "kt-agent"), "-n", NAME, "-f", "conf", *monitoring]
        with (
            (home / "log").open("wb") as log,
            Popen(command, cwd=home, env={"HOME": str(home)}, stderr=log) as agent,
        ):
            try:
                wait_until(
                    lambda: agent.poll() is not None or _delivered(port) >= events,
                    step,
                    _PATIENCE_S,
                )
                if agent.returncode is not None:
                    raise DevError(f"kt-agent ended early:\n{(home / 'log').read_text()}")
                self.costs[f"kt-agent, {step}"] = cpu_seconds(agent.pid)
            finally:
                agent.kill()

    def _broker_cpu(self) -> float:
        if not (pid := self.broker.pid):
            raise DevError(f"kt-broker has ended:\n{self.broker.log}")
        return cpu_seconds(pid)


def _delivered(port: int) -> int:
    if not is_listening(port):
        return 0
    with build_opener(ProxyHandler({})).open(f"http://{HOST}:{port}/metrics") as answer:
        return int(json.load(answer).get("SINK.k1", {}).get("EventDrainSuccessCount", 0))
