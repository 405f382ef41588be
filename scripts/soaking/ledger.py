"""Numbered records, and an account of which ones have reached each destination."""

import re
import zlib
from collections import Counter, defaultdict

_RECORD = re.compile(rb"(([a-z]+) (\d+) x*) ([0-9a-f]{8}) pin=(\S+)")
MASK = "****"


class Ledger:
    """Issues records in named streams. Every destination must get each one, with its pin masked."""

    def __init__(self, destinations: list[str]) -> None:
        self.issued: Counter[str] = Counter()
        self.damaged: list[bytes] = []
        self.repeated = dict.fromkeys(destinations, 0)
        self._seen: dict[str, dict[str, set[int]]] = {
            name: defaultdict(set) for name in destinations
        }
        # Numbers below a stream's floor have all come, and are no longer kept in `_seen`.
        self._floors: dict[str, Counter[str]] = {name: Counter() for name in destinations}

    def issue(self, stream: str, count: int) -> list[bytes]:
        """Returns the stream's next lines, of about 30 to 230 bytes."""
        first = self.issued[stream]
        self.issued[stream] += count
        heads = (
            b"%s %d %s" % (stream.encode(), number, b"x" * (number * 37 % 200))
            for number in range(first, first + count)
        )
        return [b"%s %08x pin=1234\n" % (head, zlib.crc32(head)) for head in heads]

    def receive(self, destination: str, line: bytes) -> None:
        """Notes a line, without its line feed, that has arrived."""
        match = _RECORD.fullmatch(line)
        if not match or int(match[4], 16) != zlib.crc32(match[1]) or match[5] != MASK.encode():
            self.damaged.append(line)
            return
        stream, number = match[2].decode(), int(match[3])
        seen, floors = self._seen[destination][stream], self._floors[destination]
        if number >= self.issued[stream]:
            self.damaged.append(line)
        elif number < floors[stream] or number in seen:
            self.repeated[destination] += 1
        else:
            seen.add(number)
            while floors[stream] in seen:
                seen.remove(floors[stream])
                floors[stream] += 1

    def missing(self) -> list[str]:
        """Describes, for each destination and stream, what has not come yet."""
        return [
            f"{destination} lacks {count} records of {stream}, from number {floors[stream]}"
            for destination, floors in self._floors.items()
            for stream, issued in self.issued.items()
            if (count := issued - floors[stream] - len(self._seen[destination][stream]))
        ]

    def faults(self) -> list[str]:
        """Returns what is wrong. A reload may repeat a batch in flight, so a few repeats pass."""
        faults = self.missing()
        if self.damaged:
            faults.append(f"{len(self.damaged)} damaged records, such as {self.damaged[0]!r}")
        return faults + [
            f"{destination} got {count} records twice"
            for destination, count in self.repeated.items()
            if count > self.issued.total() / 1000
        ]
