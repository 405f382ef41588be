"""Small records to kt-broker as an SVG bar chart: speed on the left, CPU on the right."""

from collections.abc import Iterator
from html import escape

from ktbench.engine.cases import CONTENDERS, KT_BROKER, Measure
from ktbench.engine.results import Outcome, Results
from ktdev.errors import DevError

_WIDTH, _TOP, _ROW, _LABELS, _BAR = 860, 64, 19, 190, 260
_PANELS: list[tuple[Measure, str, int]] = [
    ("rate", "Million records a second (more is better)", _LABELS),
    ("cpu", "CPU a record, ns (less is better)", _LABELS + _BAR + 75),
]
_COLOURS = {"bare": "#57606a", "libkt": "#9ec5f0", "single": "#0969da", "batch": "#0969da"}
_PEER_COLOUR = "#c4c9cf"


def svg(results: Results) -> str:
    """Draws the cases with 12 and 200 partitions, on one scale for each measure."""
    outcomes = [
        outcome
        for outcome in results.outcomes
        if (outcome.case.part, outcome.case.broker) == ("small", KT_BROKER)
        and outcome.case.partitions > 1
        and outcome.case.idempotent
    ]
    if not outcomes:
        raise DevError("the chart needs the results of engine.small on kt-broker")
    most = {
        measure: max(one.median(name, measure) for one in outcomes for name in one.runs)
        for measure, _, _ in _PANELS
    }
    title = "Producing to kt-broker with acks=all and idempotence"
    shapes = [_text(12, 24, title, 'font-size="15" font-weight="bold"')]
    shapes += [_text(left, 48, heading) for _, heading, left in _PANELS]
    top = _TOP
    for outcome in outcomes:
        shapes += _group(outcome, top, most)
        top += (len(outcome.runs) + 2) * _ROW
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top}" '
            f'viewBox="0 0 {_WIDTH} {top}" font-family="sans-serif" font-size="12" fill="#1f2328">',
            f"<title>{title}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " " + style}>{escape(words)}</text>'


def _group(outcome: Outcome, top: int, most: dict[Measure, float]) -> Iterator[str]:
    yield _text(12, top + 12, outcome.case.title, 'font-weight="bold"')
    for row, name in enumerate(outcome.runs, 1):
        y, colour = top + row * _ROW, _COLOURS.get(name, _PEER_COLOUR)
        yield _text(_LABELS - 8, y + 12, CONTENDERS[name].title, 'text-anchor="end"')
        for measure, _, left in _PANELS:
            value = outcome.median(name, measure)
            length = value / most[measure] * _BAR
            yield f'<rect x="{left}" y="{y}" width="{length:.1f}" height="15" fill="{colour}"/>'
            label = f"{value / 1e6:.1f}" if measure == "rate" else f"{value:,.0f}"
            yield _text(left + length + 5, y + 12, label)
