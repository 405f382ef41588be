"""The commands that run for the whole soak."""

import os
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from ktdev.errors import DevError
from ktdev.ports import HOST, free_port, is_listening
from ktdev.wait import wait_until
from soaking.flows import Site

_TIMEOUT_S = 120
_opener = build_opener(ProxyHandler({}))


def request(port: int, path: str, body: bytes | None = None) -> None:
    """Makes an HTTP request on loopback, and raises unless it succeeds."""
    with _opener.open(f"http://{HOST}:{port}{path}", body, _TIMEOUT_S) as response:
        response.read()


class Program:
    """A child process. Its stderr goes to NAME.log and its stdout to NAME.out."""

    def __init__(self, name: str, folder: Path, *command: object) -> None:
        self.name = name
        self.log = folder / f"{name}.log"
        self.output = folder / f"{name}.out"
        with self.log.open("wb") as log, self.output.open("wb") as output:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=log,
                env=os.environ | {"HOME": str(folder)},
            )

    def check(self) -> None:
        """Raises if it has ended."""
        if (status := self.process.poll()) is not None:
            raise DevError(f"{self.name} ended with status {status}; see {self.log}")

    def write(self, data: bytes) -> None:
        """Writes to its stdin."""
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def finish(self, *, terminate: bool) -> None:
        """Closes its stdin, sends SIGTERM if asked, and raises unless it exits with status 0."""
        if terminate:
            self.process.terminate()
        self.process.communicate(timeout=_TIMEOUT_S)
        if status := self.process.returncode:
            raise DevError(f"{self.name} ended with status {status}; see {self.log}")

    def kill(self) -> None:
        """Ends it if it still runs."""
        self.process.kill()
        self.process.wait()


class Agent(Program):
    """A kt-agent with monitoring, whose configuration `flow` gives for each generation."""

    def __init__(self, program: Path, site: Site, flow: Callable[[Site, int], str]) -> None:
        self.reloads = 0
        self._site, self._flow = site, flow
        self._port = free_port()
        self._file = site.folder / f"{flow.__name__}.conf"
        self._file.write_text(flow(site, 0))
        options = ["-n", "a", "-f", self._file, "--no-reload-conf"]
        monitoring = ["-Dflume.monitoring.type=http", f"-Dflume.monitoring.port={self._port}"]
        super().__init__(flow.__name__, site.folder, program, *options, *monitoring)

    def await_ports(self, *ports: int) -> None:
        """Waits until its monitoring and these ports are open."""
        self._await(lambda: all(map(is_listening, [self._port, *ports])), "its ports")

    def scrape(self) -> None:
        """Asks for each monitoring route that must always succeed."""
        for path in ("/", "/metrics", "/metrics/prometheus", "/status"):
            request(self._port, path)

    def reload(self) -> None:
        """Moves it to the next generation, and waits until it says so."""
        self.reloads += 1
        self._file.write_text(self._flow(self._site, self.reloads))
        self.process.send_signal(signal.SIGHUP)
        self._await(lambda: self.log.read_text().count("has reloaded") == self.reloads, "a reload")

    def _await(self, condition: Callable[[], bool], what: str) -> None:
        def is_met() -> bool:
            self.check()
            return condition()

        wait_until(is_met, f"{self.name}: {what}", _TIMEOUT_S)
