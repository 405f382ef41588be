"""What programs and plugins rely on, read from the public headers and from the library.

The headers are the source rather than the library's debug information, which has neither macros
nor the types that only plugins use. Layouts are the same on x86-64 and arm64.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Facts = dict[tuple[str, str], str]
"""By kind and name, such as {("constant", "KT_OK"): "0"}."""

_Node = dict[str, Any]
_Fact = tuple[str, str, str]

# A value holds C expressions between these marks until clang has worked them out.
_EXPRESSION = re.compile(r"`([^`]+)`")


class AbiError(Exception):
    """The ABI cannot be described."""


def _run(*command: str | Path, source: str = "") -> str:
    try:
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    except OSError as error:
        raise AbiError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise AbiError(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def _clang(include: Path, source: str, *options: str) -> str:
    return _run("clang", "-std=c17", "-w", "-I", include, *options, "-x", "c", "-", source=source)


def _syntax_tree(include: Path, source: str, *options: str) -> _Node:
    dump = ("-fsyntax-only", "-Xclang", "-ast-dump=json")
    tree: _Node = json.loads(_clang(include, source, *dump, *options))
    return tree


def _children(node: _Node, kind: str) -> list[_Node]:
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def _type(node: _Node) -> str:
    return re.sub(r"\b_Bool\b", "bool", node["type"]["qualType"])


def _struct(node: _Node) -> Iterator[_Fact]:
    name = node["name"]
    spelled = f"{node['tagUsed']} {name}"
    yield "struct", name, f"`sizeof({spelled})` bytes, aligned to `_Alignof({spelled})`"
    for field in _children(node, "FieldDecl"):
        if field.get("isBitfield") or re.search(r"\((unnamed|anonymous) ", _type(field)):
            raise AbiError(f"{name} has a bit-field or a member whose type has no name")
        offset = f"`__builtin_offsetof({spelled}, {field['name']})`"
        yield "member", f"{name}.{field['name']}", f"{offset}: {_type(field)}"


def _declared(node: _Node) -> Iterator[_Fact]:
    kind, name = node["kind"], node.get("name", "")
    for constant in _children(node, "EnumConstantDecl"):
        if constant["name"].startswith("KT_"):
            yield "constant", constant["name"], f"`{constant['name']}`"
    if not name.startswith("kt_"):
        return
    if kind == "RecordDecl" and node.get("completeDefinition"):
        yield from _struct(node)
    elif kind == "EnumDecl":
        yield "enum", name, f"`sizeof(enum {name})` bytes"
    elif kind == "TypedefDecl":
        target = node["inner"][0].get("ownedTagDecl")
        if target and not target.get("name"):
            raise AbiError(f"{name} needs a tag, as in `typedef struct {name} {{`")
        yield "typedef", name, _type(node)
    elif kind in ("FunctionDecl", "VarDecl"):
        yield "function" if kind == "FunctionDecl" else "variable", name, _type(node)


def _macros(include: Path, source: str) -> Iterator[_Fact]:
    defined = _clang(include, source, "-E", "-dM")
    for name, parameters, body in re.findall(r"^#define (KT_\w+)(\S*) (.+)$", defined, re.M):
        if name == "KT_VERSION":
            continue
        if parameters or '"' in body or "__attribute__" in body:
            yield "macro", name, f"{parameters} {body}".strip()
        else:
            yield "constant", name, f"`{name}`"


def _value(node: _Node) -> str:
    return str(node["value"]) if node["kind"] == "ConstantExpr" else _value(node["inner"][0])


def _evaluate(include: Path, source: str, expressions: list[str]) -> dict[str, str]:
    items = "".join(f"abi_{index} = {text},\n" for index, text in enumerate(expressions))
    source += f"enum abi_probe : __int128 {{\n{items}}};\n"
    probe = _syntax_tree(include, source, "-Xclang", "-ast-dump-filter=abi_probe")
    values = (_value(item) for item in _children(probe, "EnumConstantDecl"))
    return dict(zip(expressions, values, strict=True))


def header_facts(include: Path) -> Facts:
    """Describes every header in `include`/kt."""
    headers = sorted(f"kt/{path.name}" for path in include.glob("kt/*.h"))
    if not headers:
        raise AbiError(f"no headers in {include}/kt")
    source = "".join(f"#include <{header}>\n" for header in headers)
    found = [("header", header, "installed") for header in headers]
    found += sorted(_macros(include, source))
    for node in _syntax_tree(include, source)["inner"]:
        found += _declared(node)
    expressions = [text for _, _, value in found for text in _EXPRESSION.findall(value)]
    values = _evaluate(include, source, expressions)
    return {
        (kind, name): _EXPRESSION.sub(lambda match: values[match[1]], value)
        for kind, name, value in found
    }


def library_facts(library: Path) -> Facts:
    """Describes the soname, and each exported symbol with its version."""
    soname = re.search(r"SONAME +(\S+)", _run("objdump", "-p", library))
    facts = {("library", "soname"): soname[1] if soname else "none"}
    listing = _run("nm", "--dynamic", "--defined-only", "--with-symbol-versions", library)
    for _, section, symbol in sorted(map(str.split, listing.splitlines()), key=lambda row: row[2]):
        if section != "A":  # the version nodes themselves
            # A version that is no longer the default still serves the programs linked to it.
            facts["symbol", symbol.replace("@@", "@")] = "code" if section in "TWi" else "data"
    return facts
