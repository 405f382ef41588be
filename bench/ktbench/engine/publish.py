"""The command line of bench/publish."""

import argparse
import sys
from pathlib import Path

from ktbench.engine import chart, results, tables
from ktdev.errors import DevError

_BEGIN, _END = "<!-- bench/publish writes from here -->\n", "<!-- to here -->\n"
_CHART = "engine-speed.svg"


def _publish(saved: results.Results, page: Path) -> None:
    before, _, rest = page.read_text().partition(_BEGIN)
    _, end, after = rest.partition(_END)
    if not end:
        raise DevError(f"{page} lacks the lines {_BEGIN.strip()} and {_END.strip()}")
    page.with_name(_CHART).write_text(chart.svg(saved))
    image = f"![Records a second and CPU a record of each producer]({_CHART})"
    page.write_text(f"{before}{_BEGIN}\n{image}\n\n{tables.markdown(saved)}\n{_END}{after}")


def main() -> int:
    """Returns the exit status."""
    parser = argparse.ArgumentParser(
        prog="bench/publish",
        description="Puts the tables of bench/run engine into a page, and its chart beside that.",
    )
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="JSON", help="results; later cases replace earlier"
    )
    default = Path(__file__).resolve().parents[3] / "docs/performance.md"
    parser.add_argument("--page", type=Path, default=default, help="(docs/performance.md)")
    arguments = parser.parse_args()
    try:
        _publish(results.load(arguments.files), arguments.page)
    except (DevError, OSError) as error:
        print(f"bench/publish: {error}", file=sys.stderr)
        return 1
    return 0
