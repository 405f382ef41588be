"""kt-produce makes the same records of the same input as Kafka's console producer."""

import random

from support import unique_name
from support.produce import produce, repeated
from support.records import java_read

KEYS_AND_HEADERS = {"parse.key": "true", "parse.headers": "true"}


def _soup(*pieces):
    """Returns seeded lines of separators and words in every order."""
    seeded = random.Random(7)
    lines = ("".join(seeded.choices(pieces, k=seeded.randrange(12))) for _ in range(3000))
    return "".join(line + seeded.choice(["\n", "\r\n", "\r"]) for line in lines)


# Reader properties, input, and the exit status of both tools.
CASES = [
    ({}, "lf\ncrlf\r\ncr\r\r\n\n\0 é\t\x0b\x0c\x85\u2028 \nunended", 0),
    (
        KEYS_AND_HEADERS | {"ignore.error": "true", "null.marker": "~"},
        # A header may not be named by the marker, so it never comes right before a colon.
        _soup("\t", "\t", ",", ":", "a", "é", "~").replace("~:", "~a:"),
        0,
    ),
    (
        KEYS_AND_HEADERS
        | {
            "ignore.error": "true",
            "key.separator": "::",
            "headers.delimiter": "|",
            "headers.separator": r"[;,]\s*",
            "headers.key.separator": "=",
        },
        _soup("|", ":", "::", ";", ",", " ", "=", "b"),
        0,
    ),
    (KEYS_AND_HEADERS, "h:1,h:,,\tk\tv\tw\n,\t\t\nh:1,bare\tk\tv\nh:1\tk\tnever\n", 1),
]


def test_same_records_as_the_console_producer(kafka4):
    pairs = []
    for properties, text, status in CASES:
        theirs, ours = (kafka4.create_topic(unique_name("reader")) for _ in range(2))
        flags = repeated("--reader-property", properties)
        patient = ["--request-timeout-ms", "30000"]
        kafka4.tool(
            "console-producer", "--topic", theirs, *flags, *patient, input=text, status=status
        )
        produce(kafka4, ours, *flags, input=text, status=status)
        pairs.append((theirs, ours))

    contents = {topic: [] for pair in pairs for topic in pair}
    for _, record in sorted(java_read(kafka4, *contents).items()):
        contents[record.topic].append((record.headers, record.key, record.value))
    for theirs, ours in pairs:
        assert contents[theirs]
        assert contents[ours] == contents[theirs]
