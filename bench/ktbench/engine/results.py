"""What was measured, as it is saved, and the verdicts that follow from it."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ktbench.engine.cases import Case, Measure, Target
from ktdev.errors import DevError

_VERSION = 1


@dataclass(frozen=True)
class Run:
    """One contender's turn."""

    records: int
    seconds: float
    cpu_seconds: float
    p50_us: float = 0
    p99_us: float = 0
    compiler_seconds: float = 0
    """What a JVM's compiler took meanwhile, which `cpu_seconds` leaves out."""
    stored_bytes: float = 0
    """What a record took in the broker's log."""

    def value(self, measure: Measure) -> float:
        """Returns records a second, nanoseconds of CPU a record, or microseconds."""
        if measure == "rate":
            return self.records / self.seconds
        return self.cpu_seconds / self.records * 1e9 if measure == "cpu" else self.p99_us


@dataclass(frozen=True)
class Verdict:
    """How a contender did against the best of a target's rivals, round by round."""

    target: Target
    rival: str
    ratios: list[float]

    @property
    def ratio(self) -> float:
        """The median of the rounds' ratios."""
        return statistics.median(self.ratios)

    @property
    def met(self) -> bool:
        """Whether that is within the bound."""
        bound = self.target.bound
        return self.ratio >= bound if self.target.measure == "rate" else self.ratio <= bound


@dataclass(frozen=True)
class Outcome:
    """A case's runs: for each contender, one a round."""

    case: Case
    runs: dict[str, list[Run]]

    def median(self, contender: str, measure: Measure) -> float:
        """Returns the median over the rounds."""
        return statistics.median(run.value(measure) for run in self.runs[contender])

    def verdict(self, target: Target) -> Verdict | None:
        """Judges a target, unless someone that it names was left out."""
        if not {target.contender, *target.rivals} <= self.runs.keys():
            return None
        measure = target.measure
        best = max if measure == "rate" else min
        rival = best(target.rivals, key=lambda name: self.median(name, measure))
        pairs = zip(self.runs[target.contender], self.runs[rival], strict=True)
        return Verdict(target, rival, [a.value(measure) / b.value(measure) for a, b in pairs])

    def verdicts(self) -> list[Verdict]:
        """Judges every target that can be judged."""
        return [found for target in self.case.targets() if (found := self.verdict(target))]


@dataclass(frozen=True)
class Results:
    """A run of the suite. `setting` describes the machine, the peers and the effort."""

    setting: str
    outcomes: list[Outcome] = field(default_factory=list)

    def save(self, path: Path) -> None:
        """Writes them as JSON."""
        path.write_text(json.dumps({"version": _VERSION, **asdict(self)}) + "\n")


def load(paths: Sequence[Path]) -> Results:
    """Reads saved results. A case in a later file replaces the same one in an earlier file."""
    settings: dict[str, None] = {}
    outcomes: dict[tuple[str, str], Outcome] = {}
    for path in paths:
        try:
            saved = json.loads(path.read_text())
            if saved["version"] != _VERSION:
                raise DevError(f"{path} has version {saved['version']}, not {_VERSION}")
            settings[saved["setting"]] = None
            for entry in saved["outcomes"]:
                case = Case(**entry["case"])
                runs = {name: [Run(**run) for run in its] for name, its in entry["runs"].items()}
                outcomes[case.broker, case.title] = Outcome(case, runs)
        except (ValueError, KeyError, TypeError) as error:
            raise DevError(f"{path} does not hold results of bench/run engine: {error}") from None
    return Results(" ".join(settings), list(outcomes.values()))
