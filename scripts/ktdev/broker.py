"""A kt-broker on loopback, as a child of this process."""

import re
import select
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from ktdev.admin import Metadata, create_topic, fetch_metadata
from ktdev.errors import DevError
from ktdev.layout import write_properties
from ktdev.ports import HOST
from ktdev.signals import send_signal

_TIMEOUT_S = 120
_Self = TypeVar("_Self", bound="Broker")


class Broker:
    """A broker whose settings, data and log are in `folder`. It runs within a `with` block.

    `settings` is its server.properties, and may be changed between starts. Port 0 lets the first
    start choose; later ones keep that port, so that clients find the broker again.
    """

    def __init__(
        self,
        program: Path,
        folder: Path,
        settings: Mapping[str, object] | None = None,
        port: int = 0,
    ) -> None:
        self.program = program
        self.folder = folder
        self.data = folder / "data"
        self.settings = dict(settings or {})
        self.port = port
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self: _Self) -> _Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def bootstrap(self) -> str:
        """Its `host:port`."""
        return f"{HOST}:{self.port}"

    @property
    def pid(self) -> int | None:
        """Its process id, or None unless it is running."""
        return self._process.pid if self._process and self._process.poll() is None else None

    @property
    def log(self) -> str:
        """What it has written to stderr since it last started."""
        return (self.folder / "stderr.log").read_text(errors="replace")

    def start(self, wrapper: Sequence[str] = ()) -> None:
        """Starts it and waits for its ready line. `wrapper` is a command that execs it."""
        assert not self._process, "stop it first"
        self.folder.mkdir(parents=True, exist_ok=True)
        basics = {"listeners": f"PLAINTEXT://{self.bootstrap}", "log.dirs": self.data}
        file = write_properties(self.folder / "server.properties", basics | self.settings)
        with (self.folder / "stderr.log").open("wb") as log:
            self._process = subprocess.Popen(
                [*wrapper, self.program, file],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        try:
            self.port = self._await_port(self._process)
        except BaseException:
            self._end(signal.SIGKILL)
            raise

    def stop(self) -> None:
        """Ends it with SIGTERM, if it was started, and raises unless it exits with status 0."""
        if self._process and (status := self._end(signal.SIGTERM)) != 0:
            raise self._failure(f"ended with status {status}")

    def kill(self) -> None:
        """Ends it with SIGKILL, and raises if it had ended by itself."""
        if (status := self._end(signal.SIGKILL)) != -signal.SIGKILL:
            raise self._failure(f"had already ended with status {status}")

    def restart(self, *, kill: bool = False) -> None:
        """Stops or kills it, then starts it on the same port and data."""
        if kill:
            self.kill()
        else:
            self.stop()
        self.start()

    def send(self, signum: signal.Signals) -> None:
        """Sends a signal if it is running."""
        if pid := self.pid:
            send_signal(pid, signum)

    def metadata(self) -> Metadata:
        """Returns its view of itself and its topics."""
        return fetch_metadata(self.bootstrap)

    def create_topic(
        self,
        name: str,
        partitions: int = 1,
        replicas: int = 1,
        *,
        config: Mapping[str, object] | None = None,
    ) -> str:
        """Creates a topic and returns `name`."""
        create_topic(self.bootstrap, name, (partitions, replicas), config or {})
        return name

    def _await_port(self, process: "subprocess.Popen[bytes]") -> int:
        assert process.stdout
        if not select.select([process.stdout], [], [], _TIMEOUT_S)[0]:
            raise self._failure(f"was not ready in {_TIMEOUT_S} s")
        line = process.stdout.readline()
        if not line:
            raise self._failure(f"ended with status {process.wait()} before it was ready")
        if not (address := re.search(rb":(\d+)$", line)):
            raise self._failure(f"printed {line!r} instead of its address")
        return int(address[1])

    def _end(self, signum: signal.Signals) -> int:
        assert self._process, "it was not started"
        process, self._process = self._process, None
        with process:
            # Resume it first: during its exit, SIGCONT cancels a stop that LeakSanitizer awaits.
            process.send_signal(signal.SIGCONT)
            process.send_signal(signum)
            try:
                return process.wait(_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                process.kill()
                raise self._failure(f"outlived {signum.name} by {_TIMEOUT_S} s") from None

    def _failure(self, what: str) -> DevError:
        tail = "\n".join(self.log.splitlines()[-30:])
        return DevError(f"kt-broker {what}; the end of its log:\n{tail}")
