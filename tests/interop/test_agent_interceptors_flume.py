"""The same events through Flume's interceptors and ours, but for UUID, whose jar it lacks."""

import time

from support import free_port
from support.events import put
from support.intercepting import extractor, intercepted_flow, replacer, written_events

# Each is tried on every one of TEXTS.
PATTERNS = [
    r"([\w-.]+@[\w-.]+)",
    r"([a-z&&[^aeiou]]+)",
    r"([a-c[x-z]]{2,})",
    r"([^a-m[0-9]\s,]+)",
    r"([\w&&[^\d]&&[^a-f]]+)",
    r"([]x^-]+)",
    r"([:.=]+)",
    r"(\p{Alpha}+\p{Punct})",
    r"(\P{ASCII}+)",
    r"([\p{Upper}\p{Digit}-]{2,})",
    r"([^\p{Lower}\p{Space},]+)",
    r"(\p{IsHan}+)",
    r"(\p{InCJKUnifiedIdeographs})",
    r"(\p{IsAlphabetic}{4,})",
    r"(\p{javaUpperCase}\p{javaLowerCase}+)",
    r"(\p{IsLu}\pL)",
    r"([\u4e00-\u9fa5]+)",
    r"(\uD83D\uDE00.)",
    r"(\0101\x42\x{43})",
    r"(\Q[x]^\E)",
    r"(?U)(\w+)",
    r"(\w+)",
    r"(?iu)(CAF\u00c9)",
    r"(?x) ( [a b] + \d ? ) # [ unclosed",
    r"(?<=@)(?<host>\w++)",
    r"((\w)\2)",
    r"^(.{3})",
    r"(\w+)$",
]
TEXTS = [
    "mail jo-e.b@ex-ample.org now",
    "ABC-12 xyzzy ab1 [x]^-",
    "Café Élan 中文 😀!",
    "key:=.value\r",
    "one\ftwo",
    "",
]
TIMES = [
    ("yyyy-MM-dd HH:mm", "2012-10-18 18:47"),
    ("yyyy-MM-dd HH:mm", "2024-2-29 7:05"),
    ("yyyy-MM-dd HH:mm", "2024-11-03 01:30"),  # comes twice in New York
    ("yyyy-MM-dd HH:mm", "2024-03-10 03:00"),
    ("yyyy-MM-dd HH:mm", "1969-12-31 12:00"),
    ("yyyy-MM-dd HH:mm:ss,SSS", "2024-07-01 00:00:01,5"),
    ("yyyy-MM-dd'T'HH:mm:ss.SSSSSSZZ", "2024-07-01t10:20:30.123999+05:30"),
    ("yyyy-MM-dd'T'HH:mm:ssZ", "2024-07-01T10:20:30Z"),
    ("dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2000:13:55:36 -0700"),
    ("yyyyMMddHHmmssSSS", "20240229235959999"),
    ("yyMMdd", "990102"),
    ("d.M.yy", "2.1.24"),
    ("d.M.yy", "2.1.1924"),
    ("MMM d HH:mm:ss", "Feb 29 01:02:03"),
    ("HH:mm", "01:02"),
    ("EEE, d MMMM YYYY h:mm a", "Tue, 5 march 2024 12:07 AM"),
    ("EEEE yyyy-MM-dd K a", "Sunday 2024-03-05 11 PM"),
    ("EEE MMM dd HH:mm:ss z yyyy", "Tue Mar 05 07:00:00 PST 2024"),
    ("yyyy DDD kk 'o''clock'", "2024 366 24 o'clock"),
]
HEADERS = {
    "a": "1",
    "b": "2",
    "c": "3",
    "x1": "4",
    "ax1": "5",
    "x12": "7",
    "y22": "8",
    "timestamp": "6",
}
CASES = [
    ([extractor(regex, f"p{n}") for n, regex in enumerate(PATTERNS)], TEXTS),
    (
        [extractor(f"^{n} (.*)", "ms", time=pattern) for n, (pattern, _) in enumerate(TIMES)],
        [f"{n} {text}" for n, (_, text) in enumerate(TIMES)],
    ),
    (
        [
            {"type": "static"},
            {"type": "static", "key": "a", "value": "kept"},
            {"type": "STATIC", "key": "c", "value": "forced", "preserveExisting": False},
            {"type": "host"},
            {"type": "host", "useIP": False, "hostHeader": "name"},
            {"type": "timestamp", "preserveExisting": True},
            {"type": "timestamp", "headerName": "now"},
            {
                "type": "remove_header",
                "withName": "b",
                "fromList": "key , z",
                "matching": r"x\d|y|y22",
            },
            extractor(r"(\d):(\d):(\d)", "a", "two"),
        ],
        [("1:2:3", HEADERS), "bare", ("again", HEADERS)],
    ),
    (
        [
            {"type": "regex_filter", "regex": r"^.*o.*$"},
            {"type": "regex_filter", "regex": "^t", "excludeEvents": True},
        ],
        ["one", "two", "three", "four", b"\xffo\xfe", ""],
    ),
    (
        [
            replacer(r"(\w+)=(?<v>\w+)(;)?", r"${v}\$$1$3$10\\"),
            replacer(r"^ +"),
            replacer(r"|b", "."),
            replacer(r"\.x*", "<$0>"),
        ],
        ["a=b;c=d", "  abé", ""],
    ),
    ([replacer(r"\u00e9", "e", charset="ISO-8859-1")], [b"caf\xe9 \xff"]),
]


def test_events_are_those_that_flume_makes(agent, flume, tmp_path):
    def settled(headers, since):
        """Checks what differs from run to run, and leaves only that it was there."""
        for name in ("now", "timestamp"):
            if headers.get(name, "6") != "6":
                headers[name] = int(headers[name]) >= since
        return headers

    def delivered(start, folder):
        since = int(time.time()) * 1000
        cases = {free_port(): case for case in CASES}
        chains = {port: chain for port, (chain, _) in cases.items()}
        env = {"TZ": "America/New_York", "LC_ALL": "C.UTF-8"}
        running = start(intercepted_flow(folder, chains), env=env)
        if start is flume:
            running.wait_for_ports(*cases)
        for port, (_, events) in cases.items():
            put(port, events)
        running.wait_until(lambda: any(b.startswith("cafe") for b, _ in written_events(folder)))
        return [(body, settled(headers, since)) for body, headers in written_events(folder)]

    ours = delivered(agent, tmp_path / "ours")
    assert ours == delivered(flume, tmp_path / "theirs")
    assert {f"p{n}" for n in range(len(PATTERNS))} <= {name for _, each in ours for name in each}
    assert sum("ms" in headers for _, headers in ours) == len(TIMES)
