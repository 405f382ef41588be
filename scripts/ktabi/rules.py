"""Which differences from the released ABI break a program or a plugin."""

from collections.abc import Iterator

from ktabi.facts import Facts

# These are passed with their size beside them. Others may grow only if they begin with `size`.
_SIZED_BY_ARGUMENT = {
    "kt_assignor_member",
    "kt_assignor_topic",
    "kt_header",
    "kt_record",
    "kt_report",
}


def _may_grow(released: Facts, struct: str) -> bool:
    return struct in _SIZED_BY_ARGUMENT or released.get(("member", f"{struct}.size")) == "0: size_t"


def _size_and_alignment(value: str) -> tuple[int, int]:
    words = value.split()
    return int(words[0]), int(words[-1])


def _has_grown(was: str, now: str) -> bool:
    (old_size, old_alignment), (size, alignment) = map(_size_and_alignment, (was, now))
    return size > old_size and alignment == old_alignment


def _changes(released: Facts, current: Facts) -> Iterator[str]:
    for (kind, name), was in released.items():
        now = current.get((kind, name))
        if now is None:
            yield f"{kind} {name} is gone"
        elif now != was and not (
            kind == "struct" and _may_grow(released, name) and _has_grown(was, now)
        ):
            yield f"{kind} {name} was `{was}`, and is `{now}`"


def _new_member(released: Facts, name: str, value: str) -> Iterator[str]:
    struct = name.partition(".")[0]
    if not (was := released.get(("struct", struct))):
        return
    size, _ = _size_and_alignment(was)
    if not _may_grow(released, struct):
        yield f"member {name} is new, but {struct} is not passed with its size"
    elif int(value.partition(":")[0]) < size:
        # Padding too: the size would not tell whether the other side knows the member.
        yield f"member {name} is new, but lies within the {size} bytes that were released"


def _new_symbol(released: Facts, name: str) -> Iterator[str]:
    node = name.partition("@")[2]
    if not node:
        yield f"symbol {name} has no version"
    elif any(kind == "symbol" and old.endswith(f"@{node}") for kind, old in released):
        yield f"symbol {name} is new, but {node} is released: add a node to libkt.map"


def breaks(released: Facts, current: Facts) -> list[str]:
    """Returns a sentence for each."""
    found = list(_changes(released, current))
    for (kind, name), value in current.items():
        if (kind, name) in released:
            continue
        if kind == "member":
            found += _new_member(released, name, value)
        elif kind == "symbol":
            found += _new_symbol(released, name)
    return found
