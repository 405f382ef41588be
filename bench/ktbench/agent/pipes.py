"""A running agent with both its ends: events go in at one, and are counted at the other."""

import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ktbench.bench import write_lines
from ktbench.measure import Sample, cpu_seconds, megabytes
from ktdev.daemon import Daemon
from ktdev.errors import DevError

_PATIENCE_S = 60

Feed = Callable[[int], AbstractContextManager[Callable[[], object]]]
"""Gets that many events ready, and gives the call that lets the agent have them."""


@contextmanager
def running(folder: Path, command: list[str]) -> Iterator[Daemon]:
    """Runs an agent in its folder, which goes with it."""
    daemon = Daemon(folder)
    daemon.start(command)
    try:
        yield daemon
    finally:
        daemon.stop()
        shutil.rmtree(folder)


def file_feed(logs: Path) -> Feed:
    """Moves a finished file into a folder, so that writing it is not part of the run."""

    @contextmanager
    def feed(events: int) -> Iterator[Callable[[], object]]:
        name = uuid.uuid4().hex
        staged, log = logs.parent / name, logs / f"{name}.log"
        write_lines(staged, events, first=name.encode())
        # rsyslog takes a new file with a deleted one's inode for that file, so none is freed.
        staged.with_suffix(".inode").hardlink_to(staged)
        with staged.open("r+b") as file:
            yield partial(staged.rename, log)
            log.unlink()
            file.truncate(0)  # Frees its pages even if the agent keeps it open.

    return feed


def call_feed(send: Callable[[int], None]) -> Feed:
    """For events that need no preparation."""
    return lambda events: nullcontext(partial(send, events))


@dataclass
class Pipe:
    """`arrived` returns how many events the far end has had since the agent started."""

    daemon: Daemon
    feed: Feed
    arrived: Callable[[], int]
    batch: int
    sent: int = 0

    @property
    def pid(self) -> int:
        """The agent's process id; raises, quoting its log, if it has exited."""
        self.daemon.wait_for(lambda: True)
        return self.daemon.pid or self.pid

    def wake(self) -> None:
        """Passes one batch through: an idle Flume sink sleeps for up to five seconds."""
        with self.feed(self.batch) as release:
            self._deliver(release, self.batch)

    def run(self, events: int) -> Sample:
        """Times events from their release until the last has arrived."""
        # Flume waits keep-alive for a partial batch to fill.
        events = max(events // self.batch, 1) * self.batch
        with self.feed(events) as release:
            self.wake()
            cpu_before = cpu_seconds(self.pid)
            seconds = self._deliver(release, events)
            cpu = cpu_seconds(self.pid) - cpu_before
        return Sample(seconds, cpu, megabytes(self.pid, "VmHWM"), events)

    def _deliver(self, release: Callable[[], object], events: int) -> float:
        self.sent += events
        started = time.perf_counter()
        release()
        while (missing := self.sent - self.arrived()) > 0:
            elapsed = time.perf_counter() - started
            if elapsed > _PATIENCE_S + events / 10_000 or not self.daemon.pid:
                break
            # Asking costs CPU that the agent could use, so ask often only near the end.
            time_left = elapsed * missing / max(events - missing, 1)
            time.sleep(min(max(time_left / 4, 0.002), 0.002 + elapsed / 4, 0.1))
        if missing:
            log = self.daemon.log.read_text(errors="replace")[-3000:]
            counts = f"delivered {self.sent - missing:,} events of {self.sent:,}"
            raise DevError(f"{self.daemon.folder.name} {counts}; the end of its log:\n{log}")
        return time.perf_counter() - started
