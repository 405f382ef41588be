"""Interceptor chains and channel selectors in a running agent, and as --check shows them."""

import json

from support import avro, free_port
from support.agent import check, flow, roll_sink, rolled_lines
from support.events import put

MEMORY = {"type": "memory", "capacity": 1000}
BY_LEVEL = {
    "interceptors": "quiet level",
    "interceptors.quiet.type": "regex_filter",
    "interceptors.quiet.regex": "^DEBUG",
    "interceptors.quiet.excludeEvents": True,
    "interceptors.level.type": "regex_extractor",
    "interceptors.level.regex": r"^(\w+)",
    "interceptors.level.serializers": "s",
    "interceptors.level.serializers.s.name": "level",
    "selector.type": "multiplexing",
    "selector.header": "level",
    "selector.mapping.ERROR": "c1 c2",
    "selector.mapping.INFO": "c1",
    "selector.optional.INFO": "c3",
}


def lines_at(levels, numbers):
    every = ["INFO", "DEBUG", "ERROR", "TRACE"]
    return [f"{every[n % 4]} {n}" for n in numbers if every[n % 4] in levels]


def test_a_spooled_file_completes_past_drops_and_a_stuck_optional_channel(agent, tmp_path):
    spool = tmp_path / "spool"
    spool.mkdir()
    lines = lines_at(["INFO", "DEBUG", "ERROR", "TRACE"], range(2000))
    (spool / "log").write_text("\n".join(lines) + "\n")
    disk = {"type": "file", "dataDirs": tmp_path / "data", "checkpointDir": tmp_path / "check"}
    running = agent(
        flow(
            sources={"r1": {"type": "spooldir", "spoolDir": spool} | BY_LEVEL},
            channels={"c1": MEMORY, "c2": disk, "c3": {"type": "memory", "keep-alive": 0}},
            sinks={name: roll_sink(tmp_path / name, channel=name) for name in ("c1", "c2")},
        )
    )
    running.wait_until((spool / "log.COMPLETED").exists)
    log = running.stop(status=1).err  # for what c3 has taken and still holds
    assert rolled_lines(tmp_path / "c1") == lines_at(["INFO", "ERROR"], range(2000))
    assert rolled_lines(tmp_path / "c2") == lines_at(["ERROR"], range(2000))
    assert "such as one whose header level is 'TRACE'" in log
    assert "the selector had no channel for 500 events" in log
    assert "interceptor quiet: dropped 500 events" in log
    assert "optional channel c3 has gone without" in log
    assert "optional channels went without 400 events" in log
    assert "channel c3: 100 undelivered events: lost" in log


def test_a_file_is_read_again_until_every_required_channel_has_delivered(agent, tmp_path):
    (tmp_path / "log").write_text("INFO 1\nERROR 2\nINFO 3\n")
    source = {"type": "taildir", "filegroups": "f", "filegroups.f": tmp_path / "log"} | BY_LEVEL

    def start(*drained):
        sinks = {name: roll_sink(tmp_path / name, channel=name) for name in drained}
        channels = dict.fromkeys(["c1", "c2", "c3"], MEMORY)
        return agent(flow(sources={"r1": source}, channels=channels, sinks=sinks))

    first = start("c1", "c3")
    first.wait_until(lambda: len(rolled_lines(tmp_path / "c1")) == 3)
    first.stop()
    second = start("c1", "c2")
    second.wait_until(lambda: rolled_lines(tmp_path / "c2") == ["ERROR 2"])


def test_interceptors_run_as_often_as_they_are_listed(agent, tmp_path):
    port = free_port()
    chain = {"interceptors": "grow turn grow"}
    for name, pattern, replacement in [("grow", "$", "a"), ("turn", "a", "b")]:
        chain[f"interceptors.{name}.type"] = "search_replace"
        chain[f"interceptors.{name}.searchPattern"] = pattern
        chain[f"interceptors.{name}.replaceString"] = replacement
    sinks = {"k1": roll_sink(tmp_path / "out")}
    running = agent(flow(sources={"r1": avro.source(port) | chain}, sinks=sinks))
    put(port, ["x"])
    running.stop()
    assert rolled_lines(tmp_path / "out") == ["xba"]


def checked(folder, source, *arguments):
    channels = dict.fromkeys(["c1", "c2", "c3"], MEMORY)
    sinks = {name: {"type": "null", "channel": name} for name in channels}
    conf = flow(sources={"r1": {"type": "seq"} | source}, channels=channels, sinks=sinks)
    return check(folder, conf, *arguments)


def test_check_draws_the_routes(tmp_path):
    source = BY_LEVEL | {"selector.default": "c2"}
    text = checked(tmp_path, source)
    feeds = [line for line in text.lines if line.startswith("source r1")]
    assert all(" | quiet: regex_filter" in line for line in feeds)
    assert [line[line.rindex(" (") :] for line in feeds] == [
        " (if level is 'ERROR' or 'INFO')",
        " (if level is 'ERROR' or unmapped)",
        " (optional if level is 'INFO')",
    ]
    assert "warning" not in text.err
    edge = "source0 -> channel2 [style=dashed, label=\"optional if level is 'INFO'\"];"
    assert edge in checked(tmp_path, source, "--dot").out
    [drawn] = json.loads(checked(tmp_path, source, "--json").out)["sources"]
    assert [each["name"] for each in drawn["interceptors"]] == ["quiet", "level"]
    assert drawn["selector"]["routes"] == [
        {"value": "ERROR", "required": ["c1", "c2"], "optional": []},
        {"value": "INFO", "required": ["c1"], "optional": ["c3"]},
        {"value": None, "required": ["c2"], "optional": []},
    ]


def test_check_warns_of_routes_that_lose_events(tmp_path):
    source = {"selector.type": "multiplexing", "selector.header": "h", "selector.optional.x": "c1"}
    advice = checked(tmp_path, source).err
    assert "drops each event whose header h is absent or unmapped" in advice
    assert "no event of source r1 has the header h" in advice
    assert "never chooses channel c2" in advice
    assert "go only to optional channels" in advice
