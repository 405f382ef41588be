"""What a process holds, and whether that stays flat."""

import os
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Usage(NamedTuple):
    """One look at a process."""

    resident_mb: float
    descriptors: float
    threads: float


def usage_of(pid: int) -> Usage:
    """Reads /proc."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    status = {name: rest for name, *rest in map(str.split, lines)}
    descriptors = len(os.listdir(f"/proc/{pid}/fd"))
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
