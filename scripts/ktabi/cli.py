"""Holds libkt and its headers to the baselines, which list what has been released."""

import argparse
import sys
from pathlib import Path

from ktabi.facts import AbiError, Facts, header_facts, library_facts
from ktabi.rules import breaks

_ROOT = Path(__file__).resolve().parents[2]
_FIRST_LINE = "# kt ABI baseline, version 1. Written by scripts/abi; never edit it."


def _read_baselines(folder: Path) -> Facts:
    """In the order of their names, since a later one restates the size of a struct that grew."""
    facts: Facts = {}
    for path in sorted(folder.glob("*.txt")):
        first, _, rest = path.read_text().partition("\n")
        if first != _FIRST_LINE:
            raise AbiError(f"{path} is not a baseline of version 1")
        for number, line in enumerate(rest.splitlines(), 2):
            if len(words := line.split(" ", 2)) != 3:
                raise AbiError(f"{path}:{number}: expected a kind, a name and a value")
            facts[words[0], words[1]] = words[2]
    return facts


def _write_baseline(path: Path, facts: Facts) -> None:
    lines = (f"{kind} {name} {value}" for (kind, name), value in facts.items())
    with path.open("x") as file:
        print(_FIRST_LINE, *lines, sep="\n", file=file)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/abi", description=__doc__)
    add = parser.add_argument
    add("library", type=Path, help="such as build/lib/libkt.so")
    add("--include", type=Path, default=_ROOT / "include", metavar="DIR", help="default: include")
    add("--baselines", type=Path, default=_ROOT / "tests/abi", metavar="DIR", help="tests/abi")
    add("--record", metavar="NAME", help="if nothing breaks, save the additions as a new baseline")
    return parser.parse_args()


def _check(arguments: argparse.Namespace) -> int:
    released = _read_baselines(arguments.baselines)
    if not released and not arguments.record:
        raise AbiError(f"no baseline in {arguments.baselines}")
    current = library_facts(arguments.library) | header_facts(arguments.include)
    if found := breaks(released, current):
        print(*found, "libkt's ABI is broken; see docs/compatibility.md", sep="\n")
        return 1
    added = {key: value for key, value in current.items() if released.get(key) != value}
    print(f"{len(released)} released facts hold; {len(added)} are new")
    if arguments.record and added:
        number = len(list(arguments.baselines.glob("*.txt"))) + 1
        _write_baseline(arguments.baselines / f"{number:03}-{arguments.record}.txt", added)
    return 0


def main() -> int:
    """Returns 0 if the ABI holds, 1 if it is broken, and 2 if that cannot be told."""
    try:
        return _check(_parse_arguments())
    except (AbiError, OSError) as error:
        print(f"scripts/abi: {error}", file=sys.stderr)
        return 2
