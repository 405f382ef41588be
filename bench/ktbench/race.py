"""Runs contenders in turn, so that a machine's changing mood falls on all of them alike."""

import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ktbench.measure import Sample


@dataclass(frozen=True)
class Contender:
    """One way to do a job. `run` does it once, and raises unless all of it was done."""

    name: str
    run: Callable[[], Sample]
    least_ratio: float | None = None
    """The target for its speed, as a multiple of the peer's."""
    most_mb: float | None = None
    """The target for its peak resident memory."""


@dataclass(frozen=True)
class Standing:
    """A contender's samples, one a round."""

    contender: Contender
    samples: list[Sample] = field(default_factory=list)

    def median(self, figure: Callable[[Sample], float]) -> float:
        """Returns the median of a figure over the rounds."""
        return statistics.median(map(figure, self.samples))

    @property
    def peak_mb(self) -> float:
        """The most memory that any round took."""
        return max(sample.peak_mb for sample in self.samples)

    def ratios(self, peer: "Standing") -> list[float]:
        """Returns its speed as a multiple of the peer's, round by round."""
        pairs = zip(self.samples, peer.samples, strict=True)
        return [theirs.seconds / ours.seconds for ours, theirs in pairs]

    def meets_targets(self, peer: "Standing") -> bool:
        """Tells whether the median ratio and the worst peak are within its targets."""
        least, most = self.contender.least_ratio, self.contender.most_mb
        fast = least is None or statistics.median(self.ratios(peer)) >= least
        return fast and (most is None or self.peak_mb < most)


@dataclass(frozen=True)
class Result:
    """A finished race. Ratios are relative to `peer`."""

    title: str
    peer: Standing
    others: list[Standing]

    @property
    def meets_targets(self) -> bool:
        """Whether every contender met its targets."""
        return all(standing.meets_targets(self.peer) for standing in self.others)


def race(title: str, peer: Contender, others: Sequence[Contender], rounds: int) -> Result:
    """Runs everyone once to warm up, then `rounds` times, reversing the order each round."""
    result = Result(title, Standing(peer), [Standing(contender) for contender in others])
    order = [result.peer, *result.others]
    _note(f"{title}: warming up")
    for standing in order:
        standing.contender.run()
    for number in range(1, rounds + 1):
        _note(f"{title}: round {number} of {rounds}")
        for standing in order:
            standing.samples.append(standing.contender.run())
        order.reverse()
    return result


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
