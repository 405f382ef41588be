"""What a suite works with: the build, a cluster, scratch space, and how much work to do."""

import random
import string
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ktbench.measure import installed, output_of
from ktdev.cluster import Cluster
from ktdev.errors import DevError
from ktdev.wait import wait_until

PARTITIONS = 4
RECORD_BYTES = 100
_DISTINCT_LINES = 10_000


@cache
def line_pool() -> list[bytes]:
    """Returns the records, of random letters, that every run repeats."""
    letters, alphabet = random.Random(1), string.ascii_uppercase.encode()
    return [bytes(letters.choices(alphabet, k=RECORD_BYTES)) for _ in range(_DISTINCT_LINES)]


def write_lines(path: Path, records: int, first: bytes = b"") -> None:
    """Writes a line for each record. `first` overwrites the start, to tell the file from others."""
    lines = b"\n".join(line_pool()) + b"\n"
    with path.open("wb") as file:
        for done in range(0, records, _DISTINCT_LINES):
            file.write(lines[: (records - done) * (RECORD_BYTES + 1)])
        file.seek(0)
        file.write(first)


@dataclass(frozen=True)
class Bench:
    """The setting of one invocation of bench/run."""

    build: Path
    cluster: Cluster
    scratch: Path
    records: int
    rounds: int

    def program(self, path: str) -> Path:
        """Returns a built program, such as bin/kt-produce."""
        if not (self.build / path).is_file():
            raise DevError(f"{self.build / path} is missing; build with -DKT_BUILD_BENCH=ON")
        return self.build / path

    def kt(self, name: str) -> list[str]:
        """Returns the command line of a kt command, aimed at the cluster."""
        return [str(self.program(f"bin/{name}")), "--bootstrap-server", self.cluster.bootstrap]

    def kcat(self, *arguments: str) -> list[str]:
        """Returns the command line of kcat, aimed at the cluster."""
        return [installed("kcat"), "-b", self.cluster.bootstrap, *arguments]

    @cached_property
    def lines(self) -> Path:
        """A file with a line of random letters for each record."""
        path = self.scratch / "lines.txt"
        write_lines(path, self.records)
        return path

    @contextmanager
    def fresh_topic(self) -> Iterator[str]:
        """Creates a topic, and deletes it afterwards so that its pages serve the next run."""
        topic = self.cluster.create_topic(f"bench-{uuid.uuid4().hex[:12]}", PARTITIONS)
        try:
            yield topic
        finally:
            output_of([*self.kt("kt-topics"), "--delete", "--topic", topic])
            wait_until(lambda: topic not in self.cluster.metadata().topics, f"{topic} to go")

    def expect_all_stored(self, topic: str) -> None:
        """Raises unless the topic's end offsets add up to exactly the records of one run."""
        queries = [f"-t{topic}:{partition}:-1" for partition in range(PARTITIONS)]
        answers = output_of(self.kcat("-Q", *queries)).splitlines()
        stored = sum(int(answer.split()[-1]) for answer in answers)
        if stored != self.records:
            raise DevError(f"{topic} holds {stored} records, not {self.records}")
