"""The http and syslog sources beside Flume's: the same input gives the same events."""

import time

from support import free_port
from support.agent import flow, roll_sink, rolled_lines
from support.listening import http_source, post, send_datagrams, send_stream, syslog_source


def _bsd_stamp(days_ahead):
    return time.strftime("%b %e %H:%M:%S", time.gmtime(time.time() + days_ahead * 86400))


MESSAGES = [
    f"<34>{_bsd_stamp(0)} web su: 'su root' failed",
    f"<13>{_bsd_stamp(-200)} web-1.example@a  two spaces",
    f"<13>{_bsd_stamp(20)} web soon",
    f"<13>{_bsd_stamp(60)} web last year",
    "<13>Xyz  5 17:32:18 web no such month",
    "<165>1 2024-08-24T05:14:15Z 192.0.2.1 app 8710 - - café",
    "<165>1 2024-08-24T05:14:15-07:00 web app",
    "<165>1 2024-08-24T05:14:15.123456 web summer",
    "<165>1 2024-01-24T05:14:15 web winter",
    "<007>2024-01-24T05:14:15+05:30 web no version",
    "<1>1 2024-01-24T05:14:15Z web ",
]
NILS = ["<191>1 - - nothing known", "<0>1 - web no time"]
# Flume would give these the priority of the message before, so each has a connection to itself.
ODD = [
    "<13>no header",
    "<13>Feb  5 17:32:18 web crlf\r",
    "no priority",
    "<>empty",
    "<1234>long",
    "<1x>bad",
    "<13>" + "long " * 30,
]
UTF8 = "application/json; charset=utf-8"
REQUESTS = [
    (
        '[{"headers":{"a":"1","b":"é"},"body":"caf\\u00e9 \\ud83d\\ude00\\t\\"\\/"},{"body":"2"}]',
        UTF8,
    ),
    ("[{'headers': {n: 1.50, t: true}, body = word; other: [1, {}]} /* c */]", UTF8),
    ('[{"headers":{},"body":null},{"headers":{"k":"v"}},{"body":12}]', UTF8),
    ('[{"body":"half \\ud83d pair"}]', UTF8),
    ('[{"body":"wide é"}]'.encode("utf-16"), "application/json; charset=UTF-16"),
    ('[{"body":"wider é"}]'.encode("utf-32-be"), "application/json; charset=UTF-32"),
    ("[]", UTF8),
    ('{"body":"no array"}', UTF8),
    ('[{"body":"cut short"', UTF8),
    ('[{"body":"first"},{"body":{"an":"object"}}]', UTF8),
    ('[{"headers":{"a":"1","a":"2"},"body":"twice"}]', UTF8),
    ('[{"body":"latin"}]', "application/json; charset=iso-8859-1"),
    ("[" + ",".join(['{"body":"too many"}'] * 101) + "]", UTF8),
]


def _sources(ports):
    senders = {"clientIPHeader": "ip", "clientHostnameHeader": "name"}
    return {
        "tcp": syslog_source("tcp", ports["tcp"], eventSize=100, **senders),
        "some": syslog_source("tcp", ports["some"], keepFields="hostname version timestamp"),
        "all": syslog_source("tcp", ports["all"], keepFields="all"),
        "udp": syslog_source("udp", ports["udp"], keepFields="priority", **senders),
        "fraction": syslog_source("tcp", ports["fraction"]),
        "http": http_source(ports["http"]),
    }


def _events(folder):
    split = (line.removeprefix("{").split("} ", 1) for line in rolled_lines(folder))
    return sorted((body, sorted(headers.split(", "))) for headers, body in split)


def _lines(messages):
    return "".join(f"{message}\n" for message in messages).encode()


def test_events_and_answers_are_flume_s(agent, flume, tmp_path):
    counts = {"some": len(MESSAGES), "fraction": 1, "http": 9}
    counts |= dict.fromkeys(("all", "udp"), len(MESSAGES + NILS))
    counts["tcp"] = len(MESSAGES + NILS + ODD) + 1

    def outcome(start, name):
        ports = {part: free_port() for part in counts}
        folders = {part: tmp_path / f"{name}-{part}" for part in counts}
        layout = {"sink.serializer": "HEADER_AND_TEXT"}
        conf = flow(
            sources={f"r{n}": own | {"channels": n} for n, own in _sources(ports).items()},
            channels={n: {"type": "memory", "keep-alive": 1} for n in counts},
            sinks={f"k{n}": roll_sink(folders[n], channel=n, **layout) for n in counts},
        )
        running = start(conf, env={"TZ": "America/New_York"})
        if start is flume:
            running.wait_for_ports(*(port for part, port in ports.items() if part != "udp"))
            running.wait_for_log("name: rudp started")
        answers = [post(ports["http"], *request)[0] for request in REQUESTS]
        send_datagrams(ports["udp"], [message.encode() for message in MESSAGES + NILS])
        send_stream(ports["some"], _lines(MESSAGES))
        for part in ("tcp", "all"):
            send_stream(ports[part], b"\n" + _lines(MESSAGES + NILS))
        send_stream(ports["fraction"], b"<13>1 1970-01-01T02:00:01.5+02:00 web a\n")
        for message in ODD:
            send_stream(ports["tcp"], _lines([message]))
        running.wait_until(lambda: all(len(_events(folders[n])) >= counts[n] for n in counts), 30)
        return {part: _events(folder) for part, folder in folders.items()} | {"answers": answers}

    ours, theirs = outcome(agent, "kt"), outcome(flume, "flume")
    # A deliberate difference: Flume takes this stamp for local time, and .5 for 5 ms.
    assert "timestamp=1500" in ours.pop("fraction")[0][1]
    assert "timestamp=25201005" in theirs.pop("fraction")[0][1]
    for part, expected in theirs.items():
        assert ours[part] == expected, part
    assert set(ours["answers"]) == {200, 400, 500, 503}
