"""The Markdown pages as data: their fenced blocks, links and anchors.

A comment on the line above a block tells tests/system/test_docs.py what to do with it:

    <!-- not run: REASON -->    leave it alone
    <!-- file: NAME -->         save it as NAME, for the commands of the page
"""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from support.commands import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

_FENCED = re.compile(
    r"^(?: *<!-- (?P<mark>not run|file): (?P<note>\S[^\n]*?) -->\n+)?"
    r"(?P<indent> *)(?P<fence>```+|~~~+)(?P<language>[^\n]*)\n(?P<text>.*?)^ *(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str
    excuse: str | None = None
    file: str | None = None

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def commands(self):
        """Each command with its continuation lines. In a console block they follow `$ `."""
        if self.language == "console":
            return [line[2:] for line in self._lines if line.startswith("$ ")]
        return [line for line in self._lines if not line.lstrip().startswith("#")]

    @property
    def output(self):
        """The lines that a console block shows its commands to print."""
        shown = self._lines if self.language == "console" else []
        return [line for line in shown if not line.startswith("$ ")]

    @property
    def _lines(self):
        joined = re.sub(r"\\\n|(?<=[|&][|&]| \|)\n", " ", self.text)
        return [line for line in joined.splitlines() if line.strip()]


def blocks(page):
    text = page.read_text()
    for found in _FENCED.finditer(text):
        yield Block(
            page=page.name,
            line=text.count("\n", 0, found.start("fence")) + 1,
            language=found["language"].strip(),
            text=re.sub(f"(?m)^{found['indent']}", "", found["text"]),
            excuse=found["note"] if found["mark"] == "not run" else None,
            file=found["note"] if found["mark"] == "file" else None,
        )


def _prose(page):
    return _FENCED.sub("", page.read_text())


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    names = []
    for heading in re.findall(r"(?m)^#+ (.*)", _prose(page)):
        name = re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
        names.append(name)
    repeats = (f"{name}-{names[:at].count(name)}" for at, name in enumerate(names))
    return {*names, *(name for name in repeats if not name.endswith("-0"))}


def links(page):
    """Yields each relative link as written, with the file and the anchor that it names."""
    for link in re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", _prose(page))):
        if not re.match(r"\w+:", link):
            path, _, anchor = unquote(link).partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


def missing_paths(page):
    """The paths in backticks that begin with a folder of the sources, and are not in it."""
    paths = re.findall(r"`([a-z]+/[\w./-]*(?:/|\.[ch]|\.py))`", _prose(page))
    ours = (path for path in paths if _is_source_folder(path.partition("/")[0]))
    return [path for path in ours if "NAME" not in path and not _exists(path)]


def _is_source_folder(name):
    return name != "build" and (ROOT / name).is_dir()


def _exists(path):
    """A table may give paths below the folder that its heading names."""
    return (ROOT / path).exists() or any(ROOT.glob(f"*/{path}"))


def broken_links(page):
    return [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
