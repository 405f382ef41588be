"""A figure taken on kt and on a peer, its target, and its row in the table."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass


def table_head(peer: str, kt: str) -> str:
    """Returns the lines above the rows, given the two programs' names."""
    return f"| | {peer} | {kt} | Ratio | Target | Met |\n| --- | --: | --: | --: | --- | --- |"


@dataclass(frozen=True)
class Figure:
    """What is measured. `at_least` and `at_most` bound kt's value over the peer's."""

    title: str
    at_least: float | None = None
    at_most: float | None = None
    under: float | None = None
    """Bounds kt's own value."""


@dataclass(frozen=True)
class Comparison:
    """A figure's values, one a round for each program."""

    figure: Figure
    peer: Sequence[float]
    kt: Sequence[float]

    @property
    def ratio(self) -> float:
        """The median of the rounds' ratios."""
        pairs = zip(self.kt, self.peer, strict=True)
        return statistics.median(ours / theirs for ours, theirs in pairs)

    @property
    def meets_targets(self) -> bool:
        """Whether every target holds, as it does when there is none."""
        return all(self._targets().values())

    def row(self) -> str:
        """Returns its line of Markdown."""
        targets = ", ".join(self._targets())
        met = targets and ("yes" if self.meets_targets else "**no**")
        values = [_spread(self.peer), _spread(self.kt), _number(self.ratio)]
        return f"| {' | '.join([self.figure.title, *values, targets, met])} |"

    def _targets(self) -> dict[str, bool]:
        targets = {}
        if least := self.figure.at_least:
            targets[f"at least {least:g}x"] = self.ratio >= least
        if most := self.figure.at_most:
            targets[f"at most {most:g}x"] = self.ratio <= most
        if limit := self.figure.under:
            targets[f"under {limit:g}"] = max(self.kt) < limit
        return targets


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _spread(values: Sequence[float]) -> str:
    median = _number(statistics.median(values))
    return f"{median} ({_number(min(values))}-{_number(max(values))})" if values[1:] else median
