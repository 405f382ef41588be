"""Sending a signal to a process."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from ktdev.wait import wait_until


def send_signal(pid: int, signum: signal.Signals) -> None:
    """Sends it. Threads run on for a moment after a SIGSTOP, so that one is waited for."""
    os.kill(pid, signum)
    if signum == signal.SIGSTOP:
        wait_until(lambda: _is_still(pid), f"process {pid} to stop")


def _is_still(pid: int) -> bool:
    with suppress(FileNotFoundError, ProcessLookupError):  # A thread ended meanwhile.
        stats = [(task / "stat").read_text() for task in Path(f"/proc/{pid}/task").iterdir()]
        return all(stat.rpartition(")")[2].split()[0] in "TZ" for stat in stats)
    return False
