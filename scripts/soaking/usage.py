"""What a process holds, and whether that stays flat."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Usage(NamedTuple):
    """One look at a process."""

    resident_mb: float
    descriptors: float
    threads: float


def usage_of(pid: int, cached: Path) -> Usage:
    """Reads /proc. One descriptor for each file that exists under `cached` is not counted.

    The broker keeps its segments open, and their number swings with rolling and retention.
    """
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    status = {name: rest for name, *rest in map(str.split, lines)}
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # It was closed meanwhile.
            targets.append(os.readlink(link))
    kept = {path for path in targets if path.startswith(f"{cached}/") and os.path.isfile(path)}
    descriptors = len(targets) - len(kept)
    return Usage(int(status["VmRSS:"][0]) / 1024, descriptors, int(status["Threads:"][0]))


def cpu_seconds(pid: int) -> float:
    """Returns the user and system time of a running process."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def early_and_late(samples: Sequence[Usage]) -> tuple[Usage, Usage]:
    """Returns the medians of the run's second and last quarters. The first is the warm-up."""
    quarter = max(len(samples) // 4, 1)
    early, late = samples[quarter : 2 * quarter] or samples, samples[-quarter:]
    return _medians(early), _medians(late)


def growth(early: Usage, late: Usage) -> list[str]:
    """Describes each measure that grew by more than passing work explains."""
    limits = Usage(early.resident_mb * 1.1 + 1, early.descriptors + 4, early.threads + 1)
    return [
        f"{name} grew from {before:.1f} to {after:.1f}"
        for name, before, after, limit in zip(Usage._fields, early, late, limits, strict=True)
        if after > limit
    ]


def _medians(samples: Sequence[Usage]) -> Usage:
    return Usage(*(median(column) for column in zip(*samples, strict=True)))
