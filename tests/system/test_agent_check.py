"""kt-agent --check: its three drawings and its advice."""

import json
import socket

import pytest

from support.agent import check, flow

MEMORY = {"type": "memory", "capacity": 500}
NULL = {"type": "null"}
NETCAT = {"type": "netcat", "bind": "127.0.0.1", "port": 4100}


def avro(port):
    return {"type": "avro", "hostname": "127.0.0.1", "port": port}


def failover(**priorities):
    group = {"sinks": " ".join(priorities), "processor.type": "failover"}
    return group | {f"processor.priority.{name}": value for name, value in priorities.items()}


NESTED = flow(
    sources={"in": NETCAT},
    channels={"c": MEMORY},
    sinks={"a": avro(4101), "b": avro(4102), "z": avro(4103)},
    groups={
        "pair": {"sinks": "a b", "processor.type": "load_balance", "processor.backoff": True},
        "top": failover(pair=9, z=1),
    },
)


def report(folder, conf, **options):
    return json.loads(check(folder, conf, "--json", **options).out)


def findings(folder, level, **parts):
    found = report(folder, flow(**({"sources": {"in": NETCAT}} | parts)))["findings"]
    return [finding["text"] for finding in found if finding["level"] == level]


def test_the_text_is_a_tree(tmp_path):
    assert check(tmp_path, NESTED).lines == [
        "source in: netcat 127.0.0.1:4100",
        "  -> channel c: memory capacity 500",
        "     -> group top: failover, penalty up to 30000 ms",
        "        -> group pair: load_balance, round_robin, backoff up to 30000 ms"
        " (priority 9, active)",
        "           -> sink a: avro 127.0.0.1:4101",
        "           -> sink b: avro 127.0.0.1:4102",
        "        -> sink z: avro 127.0.0.1:4103 (priority 1, standby)",
        "",
        "Agent a1 would start.",
    ]


def test_the_json_has_the_resolved_groups(tmp_path):
    whole = report(tmp_path, NESTED)
    assert (whole["version"], whole["agent"], whole["would_start"]) == (1, "a1", True)
    assert whole["sources"][0]["channels"] == ["c"]
    assert (whole["channels"][0]["capacity"], whole["channels"][0]["durable"]) == (500, False)
    assert {sink["name"]: sink["channel"] for sink in whole["sinks"]} == dict.fromkeys("abz", "c")
    groups = {group["name"]: group for group in whole["groups"]}
    assert (groups["pair"]["nested"], groups["top"]["nested"]) == (True, False)
    assert sorted(groups["top"]["members"], key=lambda member: member["name"]) == [
        {"name": "pair", "kind": "group", "role": "active", "priority": 9},
        {"name": "z", "kind": "sink", "role": "standby", "priority": 1},
    ]


def test_the_graph_has_an_edge_for_each_way(tmp_path):
    lines = check(tmp_path, NESTED, "--dot").lines
    names = {s.split()[0]: s.split('"')[1].split("\\n")[0] for s in lines if "shape=" in s}
    ends = (line.rstrip(";").split() for line in lines if "->" in line)
    edges = sorted(f"{names[words[0]]}>{names[words[2]]}" for words in ends)
    assert edges == ["c>top", "in>c", "pair>a", "pair>b", "top>pair", "top>z"]


def test_names_and_values_stay_data(tmp_path):
    command = 'echo "]; \\N &lt; \x1b[2J.'
    conf = flow(sources={"in": {"type": "exec", "command": command}}, sinks={'k"1': NULL})
    assert "\x1b" not in check(tmp_path, conf).out
    graph = check(tmp_path, conf, "--dot").out
    assert "\x1b" not in graph
    assert r'label="k\"1\n' in graph
    assert report(tmp_path, conf)["sinks"][0]["name"] == 'k"1'


@pytest.mark.parametrize("form", [[], ["--json"], ["--dot"]])
def test_a_fault_sets_the_status_unless_lenient(tmp_path, form):
    conf = flow(sources={"in": NETCAT}, sinks={"good": NULL, "bad": {"type": "avro"}})
    result = check(tmp_path, conf, *form, status=2)
    assert "hostname" in (result.out if form == ["--json"] else result.err)
    check(tmp_path, conf, *form, "--lenient")


def test_it_starts_and_opens_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        sources = {"in": NETCAT | {"port": port}, "run": {"type": "exec", "command": "touch ran"}}
        check(tmp_path, flow(sources=sources, sinks={"out": avro(port)}))
        taken.setblocking(False)
        with pytest.raises(BlockingIOError):
            taken.accept()
    assert not (tmp_path / "ran").exists()


def test_equal_priorities_name_the_loser_and_its_line(tmp_path):
    conf = flow(
        sources={"in": NETCAT}, sinks={"b": NULL, "a": NULL}, groups={"g": failover(b=5, a=5)}
    )
    (tie,) = [f for f in report(tmp_path, conf)["findings"] if f["level"] == "warning"]
    assert tie["text"].startswith("sink b can never receive: in group g it has the same priority")
    assert conf.splitlines()[tie["line"] - 1] == "a1.sinkgroups.g.processor.priority.b = 5"


def test_a_sink_on_an_unfed_channel(tmp_path):
    (warning,) = findings(
        tmp_path,
        "warning",
        sources={"in": NETCAT | {"channels": "c"}},
        channels={"c": MEMORY, "d": MEMORY},
        sinks={"a": NULL, "b": NULL | {"channel": "d"}},
    )
    assert warning.startswith("sink b can never receive: no source feeds channel d")


def test_channels_that_would_fill(tmp_path):
    warnings = findings(
        tmp_path,
        "warning",
        channels={"c": MEMORY, "d": MEMORY, "e": MEMORY},
        sinks={"a": NULL, "b": NULL | {"channel": "d"}},
        groups={"g": failover(a=2, b=1)},
    )
    assert [warning.split(",")[0] for warning in warnings] == [
        "only standby sinks take from channel d",
        "no sink takes from channel e",
    ]


def test_an_optional_channel_that_would_fill_holds_up_nothing(tmp_path):
    (warning,) = findings(
        tmp_path,
        "warning",
        sources={"in": NETCAT | {"selector.optional": "d"}},
        channels={"c": MEMORY, "d": MEMORY},
        sinks={"a": NULL},
    )
    assert "channel d, so it will fill and then go without events" in warning


def test_competing_sinks(tmp_path):
    notes = findings(tmp_path, "note", sinks={"a": NULL, "b": NULL})
    assert any(note.startswith("a, b compete for channel c1") for note in notes)


def test_where_a_crash_loses_events(tmp_path):
    def notes(source, channel):
        parts = {"sources": {"in": source}, "channels": {"c": channel}, "sinks": {"a": NULL}}
        return findings(tmp_path, "note", **parts)

    on_disk = {"type": "file", "checkpointDir": "mark", "dataDirs": "data"}
    (note,) = notes(NETCAT, MEMORY)
    assert note.startswith("a crash would lose up to 500 events in channel c, as source in")
    assert notes(NETCAT, on_disk) == []
    assert notes({"type": "spooldir", "spoolDir": tmp_path}, MEMORY) == []
    (note,) = notes({"type": "exec", "command": "true"}, on_disk)
    assert "what the command of source in has written" in note


@pytest.mark.parametrize(
    ("parts", "effect"),
    [
        ({"sources": {"in": {"type": "netcat"}}}, "gets no new events, as source in"),
        ({"sinks": {"a": {"type": "avro"}}}, "will fill and hold up its sources, as sink a"),
        (
            {
                "sinks": {"a": NULL, "b": {}},
                "groups": {"g": {"sinks": "a b", "processor.type": "load_balance"}},
            },
            "will fill and hold up its sources, as sink a",
        ),
    ],
)
def test_a_part_with_a_fault_is_not_called_missing(tmp_path, parts, effect):
    conf = flow(**({"sources": {"in": NETCAT}, "sinks": {"a": NULL}} | parts))
    refused = check(tmp_path, conf, status=2).err
    assert "warning" not in refused
    assert "add a sink" not in refused
    assert f"channel c1 {effect} is left out" in check(tmp_path, conf, "--lenient").err


@pytest.mark.parametrize(
    ("source", "shared"),
    [
        (NETCAT, "port"),
        (NETCAT | {"type": "avro"}, "port"),
        ({"type": "spooldir", "spoolDir": "."}, "trackerDir"),
        ({"type": "TAILDIR", "filegroups": "f", "filegroups.f": "./log"}, "positionFile"),
    ],
)
def test_twins_that_cannot_both_start(tmp_path, source, shared):
    result = check(tmp_path, flow(sources={"a": source, "b": source}, sinks={"k": NULL}), status=2)
    assert f"source b: {shared}: " in result.err
    assert "is in use by source a" in result.err


def test_a_missing_spool_would_not_start(tmp_path):
    conf = flow(sources={"in": {"type": "spooldir", "spoolDir": "absent"}}, sinks={"k": NULL})
    assert "absent is not a folder" in check(tmp_path, conf, status=2).err
