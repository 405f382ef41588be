"""The per-user cache, which every checkout and every concurrent process shares."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_dir(name: str) -> Path:
    """Returns a folder of the cache, created if need be."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kt"
    folder = Path(os.environ.get("KT_CACHE_DIR") or default).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def locked(entry: Path) -> Iterator[None]:
    """Keeps other threads and processes from building `entry` at the same time."""
    with entry.with_name(entry.name + ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
