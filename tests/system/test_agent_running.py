"""kt-agent's command line, its start and stop, and the seq, null and logger components."""

import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support import free_port, run
from support.agent import conf_file, flow, netcat, roll_sink, rolled_lines

LOGGER = {"k1": {"type": "logger"}}
NULL = {"k1": {"type": "null"}}


def seq(total, **more):
    return {"r1": {"type": "seq", "totalEvents": total, **more}}


def listener(port):
    return {"type": "netcat", "bind": "127.0.0.1", "port": port}


def stuck(agent, sources, channels=None, drain_ms=50):
    """Starts an agent whose only sink fails at every turn."""
    with Path("/dev/full").open("wb") as full:
        conf = flow(sources=sources, channels=channels, sinks=LOGGER)
        return agent(conf, drain_ms=drain_ms, stdout=full)


def test_a_flume_ng_command_line_runs(spawn, tmp_path):
    (tmp_path / "flume-env.sh").write_text("export A=1\n")
    first = conf_file(tmp_path, flow(sources=seq(99), sinks=LOGGER))
    second = conf_file(tmp_path, "a1.sources.r1.totalEvents = ${sys:total}")
    process = spawn(
        *("kt-agent", "agent", "--conf", tmp_path, "--conf-file", first, "-f", second),
        *("--name", "a1", "-Xmx20m", "-Dtotal=2", "-Dflume.root.logger=INFO,console"),
        *("-C", "lib.jar", "--no-reload-conf", "-Dflume.monitoring.type=ganglia"),
    )
    process.wait_for(lambda result: len(result.lines) >= 2)
    result = process.stop(signal.SIGINT, status=0)
    assert "2 events accepted, 2 delivered" in result.err
    assert "flume-env.sh is not run" in result.err
    assert "no metrics are served" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-f a.conf", "--name is required"),
        ("-n a1", "--conf-file is required"),
        ("-n a1 -f a.conf --json", "--json needs --check"),
        ("-n a1 -f a.conf --lenint", "did you mean --lenient?"),
        ("-n a1 -z 127.0.0.1:1", "only from files"),
    ],
)
def test_usage_errors(arguments, message):
    assert message in run("kt-agent", *arguments.split(), status=2).err


def test_a_fault_stops_the_start_unless_lenient(agent):
    conf = flow(sources=seq(3) | {"r2": {"type": "netcat", "bind": "127.0.0.1"}}, sinks=LOGGER)
    refused = agent(conf, wait=False).process.finish(status=2)
    assert re.search(r"error: .*\.conf:\d+: source r2.*port", refused.err)
    assert refused.out == ""

    lenient = agent(conf, "--lenient")
    lenient.wait_until(lambda: len(lenient.logged) == 3)
    assert re.search(r"warning: .*source r2.*port", lenient.stop().err)


def test_a_taken_port_ends_the_start_before_any_event_moves(agent):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        conf = flow(sources=seq(3) | {"r2": listener(port)}, sinks=LOGGER)
        result = agent(conf, wait=False).process.finish(status=1)
    assert re.search(rf"source r2: .*{port}", result.err)
    assert result.out == ""


def test_a_stop_under_load_delivers_all_that_was_accepted_to_each_channel(agent, tmp_path):
    folders = [tmp_path / "a", tmp_path / "b"]
    running = agent(
        flow(
            sources=seq(10**15, batchSize=7),
            channels={"c1": {"type": "memory"}, "c2": {"type": "memory"}},
            sinks={"k1": roll_sink(folders[0]), "k2": roll_sink(folders[1], channel="c2")},
        ),
        drain_ms=100_000,
    )
    running.wait_until(lambda: len(rolled_lines(folders[1])) > 1000)
    accepted = int(re.search(r"(\d+) events accepted", running.stop().err)[1])
    for folder in folders:
        assert rolled_lines(folder) == [str(n) for n in range(accepted)]


def test_events_lost_at_the_stop_are_counted_and_fail_the_exit(agent):
    port = free_port()
    running = stuck(agent, {"r1": listener(port)})
    assert netcat(port, "abc") == ["OK"] * 3
    assert "error: channel c1: 3 undelivered events: lost" in running.stop(status=1).err


def test_events_in_a_file_channel_are_reported_as_kept(agent, tmp_path):
    port = free_port()
    channels = {"c1": {"type": "file", "minimumRequiredSpace": 1 << 20}}
    running = stuck(agent, {"r1": listener(port)}, channels)
    assert netcat(port, "abc") == ["OK"] * 3
    assert "3 undelivered events: kept on disk" in running.stop().err

    sinks = {"k1": roll_sink(tmp_path / "out")}
    agent(flow(sources=seq(0), channels=channels, sinks=sinks)).stop()
    assert rolled_lines(tmp_path / "out") == ["a", "b", "c"]


def test_lines_of_files_are_reported_as_read_again(agent, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    (spool / "log").write_text("a\nb\n")
    running = stuck(agent, {"r1": {"type": "spooldir", "spoolDir": spool}})
    running.wait_for_log("cannot write to standard output")
    assert "2 undelivered events: read again" in running.stop().err
    assert (spool / "log").exists()


def test_a_second_signal_ends_the_drain(agent):
    running = stuck(agent, seq(1), drain_ms=10**9)
    running.wait_for_log("cannot write to standard output")
    os.kill(running.pid, signal.SIGTERM)
    running.wait_for_log("is stopping")
    running.stop(status=-signal.SIGTERM)


def test_an_unread_stdout_cannot_hold_up_the_stop(agent):
    conf = flow(sources=seq(10**15, batchSize=100), sinks=LOGGER)
    running = agent(conf, drain_ms=50, stdout=subprocess.PIPE)
    running.wait_for_log("source r1: waiting for channel c1")
    log = running.stop(status=1).err
    assert "source r1: 100 events found no room in a channel: lost" in log
    assert "channel c1: 10000 undelivered events: lost" in log


def test_the_logger_sink_has_flumes_layout(agent):
    port = free_port()
    sinks = {"k1": {"type": "logger", "maxBytesToLog": 18}}
    running = agent(flow(sources={"r1": listener(port)}, sinks=sinks))
    netcat(port, ["hi\x1b", "", "abcdefghijklmnopqrstuvwxyz"])
    assert running.stop().lines == [
        "Event: { headers:{} body: 68 69 1B" + " " * 40 + "hi. }",
        "Event: { headers:{} body: }",
        "Event: { headers:{} body: 61 62 63 64 65 66 67 68 69 6A 6B 6C 6D 6E 6F 70 "
        "abcdefghijklmnop",
        "00000010 71 72" + " " * 43 + "qr }",
    ]


def test_the_null_sink_discards(agent):
    running = agent(flow(sources=seq(25_000, batchSize=100), sinks=NULL), "--verbose")
    running.wait_for_log("sink k1: has discarded 20000 events")
    assert re.search(r"(\d+) events accepted, \1 delivered", running.stop().err)


def test_an_idle_agent_does_not_wake(agent):
    """A wake-up shows as a context switch."""
    port = free_port()
    sources = {"r1": listener(port), "r2": {"type": "exec", "command": "sleep 1000"}}
    running = agent(flow(sources=sources, sinks=LOGGER))
    netcat(port, ["a"])
    history = []

    def has_been_still():
        statuses = "".join(
            p.read_text() for p in Path(f"/proc/{running.pid}/task").glob("*/status")
        )
        history.append((time.monotonic(), re.findall(r"ctxt_switches:.*", statuses)))
        now, latest = history[-1]
        return any(seen == latest and now - then > 2 for then, seen in history)

    running.wait_until(has_been_still, timeout=30)
    running.stop()
