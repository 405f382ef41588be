"""The hdfs sink puts events in the same folders and files as Flume's."""

import re

from ktdev.jars import FLUME_HDFS
from support import avro, free_port
from support.agent import flow
from support.events import put

EVERY_ESCAPE = "%Y-%y-%m-%n-%d-%e-%j/%H-%k-%I-%l-%M-%S-%p-%z/%a-%A-%b-%B-%s-%t-%%-%q/%D"
CASES = {
    "escapes": (EVERY_ESCAPE, {"timeZone": "America/St_Johns"}),
    "headers": (
        "%{app}/x%{absent}/%[localhost]",
        {"filePrefix": "%{app}-%Y", "fileSuffix": ".log"},
    ),
    "seconds": ("%M%S-%s-%t", {"round": True, "roundValue": 7, "timeZone": "UTC+8"}),
    "minutes": (
        "%H%M%S-%s",
        {"round": True, "roundValue": 25, "roundUnit": "minute", "timeZone": "GMT+5:45"},
    ),
    "hours": (
        "%d-%H%M%z-%s",
        {"round": True, "roundValue": 5, "roundUnit": "HOUR", "timeZone": "PST"},
    ),
    "count": ("", {"rollCount": 4, "inUsePrefix": "."}),
    "size": ("", {"rollSize": 21, "emptyInUseSuffix": True}),
}
# With the mornings on which summer time began and ended in Los Angeles.
TIMES = [1, 951825599999, 1710068400123, 1730633400000, 1735689599999, 4118083200000]
EVENTS = [
    (f"event {i}", {"timestamp": str(ms), "app": app})
    for i, (ms, app) in enumerate((ms, app) for ms in TIMES for app in ("web", "db/eu"))
]


def conf(root, port):
    common = {"fileType": "DataStream", "rollInterval": 0, "rollSize": 0, "rollCount": 0}
    sinks = {}
    for name, (below, properties) in CASES.items():
        own = common | {"path": f"file://{root}/{name}/{below}", "idleTimeout": 2} | properties
        sinks[name] = {"type": "hdfs", "channel": name} | {f"hdfs.{k}": v for k, v in own.items()}
    channels = {name: {"type": "memory"} for name in CASES}
    return flow(sources={"r1": avro.source(port)}, channels=channels, sinks=sinks)


def layout(root):
    """Returns each finished file's path, less its number, with its text; oldest first."""
    paths = (path for path in root.rglob("*") if path.suffix not in (".crc", ".tmp"))
    return [
        (re.sub(r"\.\d{13}", ".N", str(path.relative_to(root))), path.read_text())
        for path in sorted(paths)
        if path.is_file()
    ]


def test_folders_names_and_rolls_are_flumes(flume, agent, tmp_path):
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    their_port, our_port = free_port(), free_port()
    java = flume(conf(theirs, their_port), jars=FLUME_HDFS).wait_for_ports(their_port)
    put(their_port, EVENTS)
    running = agent(conf(ours, our_port))
    put(our_port, EVENTS)
    running.stop()
    lines = len(CASES) * len(EVENTS)
    java.wait_until(lambda: sum(text.count("\n") for _, text in layout(theirs)) == lines)
    assert layout(ours) == layout(theirs)
