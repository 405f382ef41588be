"""Results as Markdown."""

import os
import platform
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from ktbench.race import Result, Standing


def machine() -> str:
    """Describes the hardware that the figures belong to."""
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, {gigabytes:.0f} GiB"


def table(result: Result) -> str:
    """Returns a heading and a row for each contender: medians, with the range in brackets."""
    speed = ["Million records/s", "CPU ns/record"] if result.peer.samples[0].records else []
    heads = ["", *(speed or ["Wall ms", "CPU ms"]), "Peak MB", "Ratio", "Target", "Met"]
    rows = [
        heads,
        ["---", "--:", "--:", "--:", "--:", "---", "---"],
        [*_figures(result.peer), "1", "", ""],
        *([*_figures(other), *_verdict(other, result)] for other in result.others),
    ]
    return f"### {result.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _spread(values: Sequence[float], digits: int) -> str:
    median, low, high = statistics.median(values), min(values), max(values)
    return f"{median:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def _figures(standing: Standing) -> list[str]:
    if standing.samples[0].records:
        millions = [sample.speed / 1e6 for sample in standing.samples]
        speed = _spread(millions, 2 if min(millions) >= 0.1 else 3)
        cpu = standing.median(lambda sample: sample.cpu_seconds / sample.records * 1e9)
    else:
        speed = _spread([sample.seconds * 1e3 for sample in standing.samples], 1)
        cpu = standing.median(lambda sample: sample.cpu_seconds * 1e3)
    return [standing.contender.name, speed, f"{cpu:.0f}", f"{standing.peak_mb:.0f}"]


def _verdict(standing: Standing, result: Result) -> list[str]:
    verdicts = result.verdicts(standing)
    met = "yes" if all(verdicts.values()) else "**no**"
    return [_spread(standing.ratios(result.peer), 2), ", ".join(verdicts), met if verdicts else ""]
