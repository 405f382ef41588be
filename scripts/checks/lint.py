"""Checks format and runs the linters, on the files given or on the whole tree."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from checks.builds import TIDY, BuildError
from checks.runner import ROOT, Command, Tally, check_all

_LANGUAGES = {".c": "c", ".h": "c", ".cpp": "c", ".py": "python", ".sh": "shell"}


def _is_source_folder(folder: Path) -> bool:
    if folder.name.startswith("."):
        return folder.name == ".ci"
    is_output = folder.parent == ROOT and folder.name.startswith(("build", "kt-data"))
    return not is_output and folder != ROOT / "tests/fuzz/seeds"


def _files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if _is_source_folder(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(names))


def _language(path: Path) -> str | None:
    if path.suffix:
        return _LANGUAGES.get(path.suffix)
    with path.open("rb") as file:
        first_line = file.readline(100).strip()
    if not first_line.startswith(b"#!"):
        return None
    return "python" if b"python" in first_line else "shell"


def _by_language(paths: list[Path]) -> tuple[list[Path], list[Path], list[Path]]:
    """Returns the C, Python and shell files among and under `paths`."""
    found: dict[str | None, list[Path]] = {"c": [], "python": [], "shell": [], None: []}
    for path in paths:
        for file in _files_under(path.resolve()):
            found[_language(file)].append(file)
    return found["c"], found["python"], found["shell"]


def _checks(paths: list[Path]) -> Iterator[tuple[str, Command]]:
    c, python, shell = _by_language(paths)
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    for command, files in (
        (["mypy"], typed),
        (["ruff", "check"], python),
        (["ruff", "format", "--diff"], python),
        (["shellcheck", "--external-sources"], shell),
        (["clang-format", "--dry-run", "--Werror"], c),
    ):
        if files:
            yield " ".join(command), [*command, *files]
    if c:
        yield "layers", [sys.executable, "-m", "checks.layers", *c]
    # Headers are checked through the files that include them.
    if sources := [file for file in c if file.suffix == ".c"]:
        tidy: Command = ["clang-tidy", "--quiet", "-p", TIDY.configure()]
        yield from ((f"clang-tidy {file}", [*tidy, file]) for file in sources)


def _fix(paths: list[Path]) -> None:
    c, python, _ = _by_language(paths)
    for command, files in (
        (["clang-format", "-i"], c),
        (["ruff", "check", "--fix-only"], python),
        (["ruff", "format"], python),
    ):
        if files:
            check_all([(command[0], [*command, *files])])


def lint(paths: list[Path]) -> Tally:
    """Runs every check that applies to the files and folders given."""
    return check_all(_checks(paths))


def main() -> int:
    """Returns the exit status of scripts/lint."""
    parser = argparse.ArgumentParser(prog="scripts/lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat the files first")
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], metavar="FILE|FOLDER")
    args = parser.parse_args()
    for path in args.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    if args.fix:
        _fix(args.paths)
    try:
        tally = lint(args.paths)
    except BuildError:
        return 1
    print(tally)
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
