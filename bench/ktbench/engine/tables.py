"""Results as Markdown."""

import statistics
import textwrap
from collections.abc import Iterator, Sequence

from ktbench.engine.cases import CONTENDERS, KAFKA, KT_BROKER, PARTS, Target
from ktbench.engine.results import Outcome, Results, Verdict

_SPEED = "Million records a second / nanoseconds of CPU a record"
_HEADINGS = {
    "small": ("Small records", _SPEED),
    "large": ("Large and compressed records", f"{_SPEED} / bytes stored a record"),
    "threads": ("Four sending threads", _SPEED),
    "latency": ("Latency with `linger.ms=0`", "Microseconds from send to report, p50 / p99"),
    "console": ("From the console", _SPEED),
}
_MEASURES = {"rate": "rate", "cpu": "CPU", "p99": "p99"}


def markdown(results: Results) -> str:
    """Returns each part's figures and ratios, under a count of the targets met."""
    verdicts = [verdict for outcome in results.outcomes for verdict in outcome.verdicts()]
    summary = (
        f"{results.setting} {sum(verdict.met for verdict in verdicts)} of {len(verdicts)} targets "
        "are met; a miss is in bold. Brackets hold the range of the rounds' ratios."
    )
    if java := [run for outcome in results.outcomes for run in outcome.runs.get("java", [])]:
        busy = statistics.median(run.compiler_seconds / run.seconds for run in java)
        summary += f" Java's compiler was at work for {busy:.0%} of its median turn."
    blocks = [textwrap.fill(summary, 100)]
    for part in PARTS:
        if outcomes := [outcome for outcome in results.outcomes if outcome.case.part == part]:
            blocks += _part(part, outcomes)
    return "\n\n".join(blocks) + "\n"


def _part(part: str, outcomes: list[Outcome]) -> Iterator[str]:
    heading, unit = _HEADINGS[part]
    yield f"### {heading}"
    yield f"{unit}:"
    groups = [[one for one in outcomes if one.case.broker == name] for name in (KT_BROKER, KAFKA)]
    yield from (_figures(group) for group in groups if group)
    if judged := [group for group in groups if any(outcome.verdicts() for outcome in group)]:
        yield "Against the targets:"
        yield from map(_ratios, judged)


def _table(outcomes: list[Outcome], heads: Sequence[str], cells: Sequence[Sequence[str]]) -> str:
    rows = [
        [f"To {outcomes[0].case.broker}", *heads],
        ["---", *["--:"] * len(heads)],
        *([outcome.case.title, *row] for outcome, row in zip(outcomes, cells, strict=True)),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _figures(outcomes: list[Outcome]) -> str:
    names = [name for name in CONTENDERS if any(name in outcome.runs for outcome in outcomes)]
    cells = [[_figure(outcome, name) for name in names] for outcome in outcomes]
    return _table(outcomes, [CONTENDERS[name].title for name in names], cells)


def _figure(outcome: Outcome, name: str) -> str:
    if not (runs := outcome.runs.get(name)):
        return ""
    if outcome.case.pace:
        p50 = statistics.median(run.p50_us for run in runs)
        return f"{p50:,.0f} / {outcome.median(name, 'p99'):,.0f}"
    text = f"{outcome.median(name, 'rate') / 1e6:#.3g} / {outcome.median(name, 'cpu'):,.0f}"
    if outcome.case.part == "large":
        text += f" / {statistics.median(run.stored_bytes for run in runs):,.0f}"
    return text


def _ratios(outcomes: list[Outcome]) -> str:
    targets = outcomes[0].case.targets()
    cells = [[_ratio(outcome.verdict(target)) for target in targets] for outcome in outcomes]
    return _table(outcomes, [_wording(target) for target in targets], cells)


def _wording(target: Target) -> str:
    rival = "the best peer" if target.rivals[1:] else CONTENDERS[target.rivals[0]].title
    limit = "least" if target.measure == "rate" else "most"
    who = CONTENDERS[target.contender].title
    return f"{who}: {_MEASURES[target.measure]} over {rival}, at {limit} {target.bound:.3g}"


def _ratio(verdict: Verdict | None) -> str:
    if not verdict:
        return "not run"
    median = f"{verdict.ratio:#.3g}" if verdict.met else f"**{verdict.ratio:#.3g}**"
    return f"{median} ({min(verdict.ratios):.2f}-{max(verdict.ratios):.2f})"
