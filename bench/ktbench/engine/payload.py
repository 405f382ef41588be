"""What the records hold: access logs in JSON, which lz4 halves or so, and zstd quarters."""

import random
from functools import cache
from pathlib import Path

POOL_BYTES = 4_000_000  # More than a batch, so that no codec meets a record twice.
_LINE_BYTES = 100


def _event(dice: random.Random, time_ms: int) -> str:
    kind = dice.choice(["orders", "users", "carts", "search", "items", "sessions"])
    return (
        f'{{"time":{time_ms},"level":"{dice.choices(["info", "warn", "error"], [90, 8, 2])[0]}",'
        f'"host":"web-{dice.randrange(40)}","method":"{dice.choice(["GET", "GET", "POST"])}",'
        f'"path":"/api/v2/{kind}/{dice.randrange(10**6)}","user":{dice.randrange(10**5)},'
        f'"status":{dice.choices([200, 201, 304, 404, 500], [80, 8, 6, 5, 1])[0]},'
        f'"ms":{dice.expovariate(0.05):.1f},"trace":"{dice.getrandbits(64):016x}"}}'
    )


@cache
def pool() -> bytes:
    """Returns the text that every contender cuts into records of the case's size."""
    dice, time_ms, text = random.Random(1), 1_700_000_000_000, bytearray()
    while len(text) < POOL_BYTES:
        time_ms += dice.randrange(20)
        text += _event(dice, time_ms).encode()
    return bytes(text[:POOL_BYTES])


def write_lines(path: Path, records: int) -> None:
    """Writes the same text as lines of 100 bytes."""
    starts = range(0, POOL_BYTES, _LINE_BYTES)
    lines = b"".join(pool()[start : start + _LINE_BYTES] + b"\n" for start in starts)
    with path.open("wb") as file:
        for done in range(0, records, len(starts)):
            file.write(lines[: (records - done) * (_LINE_BYTES + 1)])
