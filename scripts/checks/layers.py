"""Checks that C files include only what the table of folders in docs/architecture.md allows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from checks.runner import ROOT

_PAGE = "docs/architecture.md"
_ROW = re.compile(r"^\| `(\S+)/` \|", re.MULTILINE)
_INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<(kt/[^>]+)>)')
# They use the product, and may include any of it.
_OUTSIDE = ("bench", "examples", "tests")


def read_table(page: str) -> list[str]:
    """Returns the folders of the page's first section, from the top down."""
    return _ROW.findall(page.partition("## Folders\n")[2].partition("\n## ")[0])


def _place(table: list[str], file: PurePosixPath) -> tuple[int, PurePosixPath] | None:
    """Returns the first row that covers the file, and the folder which that row stands for."""
    for row, pattern in enumerate(table):
        folder = PurePosixPath(*file.parent.parts[: pattern.count("/") + 1])
        if ".." not in file.parts and folder.match(pattern):
            return row, folder
    return None


def faults(table: list[str], file: PurePosixPath, text: str) -> Iterator[str]:
    """Yields a sentence for each forbidden include. `file` is relative to the root."""
    own = _place(table, file)
    if own is None:
        yield f"{file}: its folder has no row in {_PAGE}"
        return
    for number, line in enumerate(text.splitlines(), 1):
        if not (match := _INCLUDE.match(line)):
            continue
        name = match[1] or match[2]
        used = _place(table, PurePosixPath("include" if name.startswith("kt/") else "", name))
        if used is None:
            yield f"{file}:{number}: {name} is not a path into a folder of {_PAGE}"
        elif used != own and used[0] >= own[0]:
            yield f"{file}:{number}: includes {name}, but {used[1]}/ is not above {own[1]}/"


def main(paths: list[str]) -> int:
    """Checks the files given, and returns the exit status."""
    table = read_table((ROOT / _PAGE).read_text())
    found: list[str] = []
    for path in (Path(path).resolve() for path in paths):
        if not path.is_relative_to(ROOT):
            continue
        file = PurePosixPath(path.relative_to(ROOT))
        if file.parts[0] not in _OUTSIDE:
            found += faults(table, file, path.read_text())
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
