"""Runs contenders in turn, so that a machine's changing mood falls on all of them alike."""

import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ktbench.measure import Sample


@dataclass(frozen=True)
class Targets:
    """What a contender must achieve."""

    least_ratio: float | None = None
    """Its speed, as a multiple of the peer's."""
    most_mb: float | None = None
    """Its peak resident memory."""
    most_memory_share: float | None = None
    """The same, as a share of the peer's."""
    ahead_of: str | None = None
    """The name of another contender, which it must outrun."""


NO_TARGETS = Targets()


@dataclass(frozen=True)
class Contender:
    """One way to do a job. `run` does it once, and raises unless all of it was done."""

    name: str
    run: Callable[[], Sample]
    targets: Targets = NO_TARGETS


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
        return [ours.speed / theirs.speed for ours, theirs in pairs]


@dataclass(frozen=True)
class Result:
    """A finished race. Ratios are relative to `peer`."""

    title: str
    peer: Standing
    others: list[Standing]

    @property
    def meets_targets(self) -> bool:
        """Whether every contender met its targets."""
        return all(all(self.verdicts(standing).values()) for standing in self.others)

    def verdicts(self, standing: Standing) -> dict[str, bool]:
        """Returns whether the median ratio and the worst peak meet each target, by its wording."""
        targets, verdicts = standing.contender.targets, {}
        if least := targets.least_ratio:
            verdicts[f"{least:g}x"] = statistics.median(standing.ratios(self.peer)) >= least
        if most := targets.most_mb:
            verdicts[f"under {most:g} MB"] = standing.peak_mb < most
        if share := targets.most_memory_share:
            verdicts[f"under {share:.0%} of the memory"] = (
                standing.peak_mb < share * self.peer.peak_mb
            )
        if name := targets.ahead_of:
            (rival,) = (other for other in self.others if other.contender.name == name)
            verdicts[f"ahead of {name}"] = statistics.median(standing.ratios(rival)) > 1
        return verdicts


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
