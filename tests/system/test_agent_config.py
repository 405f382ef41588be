"""kt-agent runs configuration files as people write and save them."""

import re

import pytest

from support.agent import check, conf_file, flow, roll_sink, rolled_lines
from support.commands import run
from support.events import values

WITH_TYPOS = """\
a1.sources = numbers;
a1.channels = queue;
a1.sinks = out;
a1.channels.queue.type = memory;
a1.sources.numbers.type = seq
a1.sources.numbers.totalEvents = ${env:EVENTS}  # enough
a1.source.numbers.channels = queue
a1.source.out.channels = queue
a1.sinks.out.type = file_roll
a1.sinks.out.sink.directory = café
"""


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
def test_a_file_with_typos_runs_however_it_was_saved(agent, tmp_path, encoding):
    folder = tmp_path / "café"
    folder.mkdir()
    path = tmp_path / "typos.conf"
    path.write_text(WITH_TYPOS.replace("café", str(folder)), encoding=encoding, newline="\r\n")

    running = agent(path, env={"EVENTS": "3"})
    running.wait_until(lambda: rolled_lines(folder) == ["0", "1", "2"])
    warned = re.findall(r"typos\.conf:(\d+):", running.log)
    assert {"1", "2", "3", "4", "6", "7", "8"} <= set(warned)
    running.stop()


def test_faults_refuse_the_start_and_lenient_runs_the_rest(agent, tmp_path):
    conf = flow(
        sources={"r1": {"type": "seq", "totalEvents": 2}, "r2": {"type": "seq", "batchSize": "x"}},
        sinks={"k1": roll_sink(tmp_path / "out"), "k2": {"type": "null", "channel": "c9"}},
    )
    refused = run("kt-agent", "-n", "a1", "-f", conf_file(tmp_path, conf), status=2)
    assert "source r2: batchSize: expected a whole number" in refused.err
    assert "sink k2: there is no channel c9" in refused.err

    running = agent(conf, "--lenient")
    running.wait_until(lambda: rolled_lines(tmp_path / "out") == ["0", "1"])
    running.stop()


@pytest.mark.parametrize(
    ("written", "warning"),
    [('"a"', "the quotes are"), ("a # b", "a comment is"), ("a;", "the final ';' is")],
)
def test_decoration_that_stays_in_a_text_value_is_pointed_out(tmp_path, written, warning):
    sink = roll_sink(tmp_path / "out") | {"sink.pathManager.prefix": written}
    result = check(tmp_path, flow(sources={"r1": {"type": "seq"}}, sinks={"k1": sink}))
    assert f"{warning} part of the value" in result.err


@pytest.mark.parametrize(
    "source",
    [
        ["type = exec;", "shell = /bin/sh -c", "command = cat ${env:LOG}; echo last;"],
        ["type = TAILDIR;", "filegroups = app;", "filegroups.app = ${env:LOG}"],
    ],
    ids=["exec", "taildir"],
)
def test_a_log_reaches_kafka_past_every_typo(agent, tmp_path, kt_broker, topic, source):
    lines = [f"line {number};" for number in range(300)]
    log = tmp_path / "app.log"
    log.write_text("".join(f"{line}\n" for line in lines))
    lines += ["last"] if "exec" in source[0] else []
    conf = [
        "a1.channels = queue;",
        "a1.sinks = out;",
        "a1.sources = app;",
        "a1.source.out.channels = queue",
        "a1.source.app.channels = queue;",
        "a1.channels.queue.type = memory",
        "a1.sinks.out.type = org.apache.flume.sink.kafka.KafkaSink;",
        f"a1.sinks.out.kafka.bootstrap.servers = {kt_broker.bootstrap}",
        f"a1.sinks.out.kafka.topic = {kt_broker.create_topic(topic)}",
        "a1.sinks.out.kafka.flumeBatchSize = 30",
        *(f"a1.sources.app.{setting}" for setting in source),
    ]
    running = agent("\n".join(conf), env={"LOG": str(log)})
    running.wait_until(lambda: values(kt_broker, topic) == lines)
    warned = {int(line) for line in re.findall(r"warning: \S+:(\d+):", running.stop().err)}
    assert warned == {1, 2, 3, 4, 5, 7, 11} | ({12} if "TAILDIR" in source[0] else set())


def test_a_priority_without_its_prefix_is_given_its_name(tmp_path):
    group = {"sinks": "k1", "processor.type": "failover", "priority.k1": 5}
    conf = flow(
        sources={"r1": {"type": "seq"}}, sinks={"k1": {"type": "null"}}, groups={"g": group}
    )
    assert "did you mean processor.priority.k1?" in check(tmp_path, conf).err
