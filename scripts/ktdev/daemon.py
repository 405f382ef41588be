"""A background process that any later process can find, watch and end through its folder."""

import contextlib
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ktdev.errors import DevError
from ktdev.signals import send_signal
from ktdev.wait import wait_until


def _start_time(pid: int) -> str | None:
    """Returns when a live process started, which tells it from a later owner of its id."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    # The main thread turns zombie while the others still hold the sockets and file locks.
    threads, started = fields[16], fields[18]
    return None if state == "Z" and threads == "1" else started


@dataclass(frozen=True)
class Daemon:
    """The process whose id and output are kept in `folder`."""

    folder: Path

    @property
    def log(self) -> Path:
        """The file that takes its stdout and stderr."""
        return self.folder / "output.log"

    @property
    def pid(self) -> int | None:
        """Its process id, or None unless it is running."""
        try:
            pid, started = (self.folder / "pid").read_text().split()
        except FileNotFoundError:
            return None
        return int(pid) if _start_time(int(pid)) == started else None

    def start(self, command: Sequence[str]) -> None:
        """Runs `command` in a session of its own, unless it is running already."""
        if self.pid:
            return
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.folder / "pid").write_text(f"{process.pid} {_start_time(process.pid)}\n")
        threading.Thread(target=process.wait, daemon=True).start()

    def wait_for(self, ready: Callable[[], bool], timeout: float = 180) -> None:
        """Waits for `ready`; if the process exits or never gets there, quotes its log."""
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not self.pid or ready(), timeout=timeout)
            if self.pid:
                return
        outcome = f"was not ready in {timeout:g} s" if self.pid else "exited"
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-30:])
        raise DevError(f"{self.folder.name} {outcome}; the end of {self.log}:\n{tail}")

    def send(self, signum: signal.Signals) -> None:
        """Sends a signal if it is running."""
        if pid := self.pid:
            with contextlib.suppress(ProcessLookupError):
                send_signal(pid, signum)

    def stop(self, signum: signal.Signals = signal.SIGKILL) -> None:
        """Sends a signal and waits until the process has gone."""
        self.send(signum)
        wait_until(lambda: not self.pid, f"{self.folder.name} to exit")
