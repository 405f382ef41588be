"""Runs the cases at both sizes, and prints a table for each."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ktbench.scaling.cases import SMALLER_SIZES, Case
from ktbench.scaling.rig import Rig
from ktdev.broker import Broker

CASES = list(SMALLER_SIZES)
_FACTOR = 10
# Sorting, caches and noise account for some more than ten. Quadratic work gives up to a hundred.
_MOST_GROWTH = 20
_SETTINGS = {"kt.sync": "never", "group.initial.rebalance.delay.ms": 0}


def _costs(case: Case, size: int, programs: Path, scratch: Path) -> dict[str, float]:
    with (
        TemporaryDirectory(dir=scratch) as folder,
        Broker(programs / "kt-broker", Path(folder, "broker"), _SETTINGS) as broker,
    ):
        rig = Rig(programs, Path(folder), broker)
        case(rig, size)
        return rig.costs


def compare(
    case: Case, programs: Path, scratch: Path, rounds: int, *, quick: bool
) -> Iterator[bool]:
    """Prints each step's least CPU time at both sizes, and yields whether it grew in proportion."""
    small = SMALLER_SIZES[case] // (100 if quick else 1)
    sizes = (small, small * _FACTOR)
    runs = [[_costs(case, size, programs, scratch) for size in sizes] for _ in range(rounds)]
    heads = "".join(f" {size:,} {case.__name__} |" for size in sizes)
    print(f"| CPU ms |{heads} Ratio, at most {_MOST_GROWTH} |\n|---|--:|--:|--:|")
    for step in runs[0][0]:
        less, more = (min(run[step] for run in column) for column in zip(*runs, strict=True))
        met = more <= less * _MOST_GROWTH
        ratio = f"{more / less:.1f}" if met else f"**{more / less:.1f}**"
        print(f"| {step} | {less * 1e3:,.0f} | {more * 1e3:,.0f} | {ratio} |")
        yield met
    print(flush=True)
