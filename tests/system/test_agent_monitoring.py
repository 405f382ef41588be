"""kt-agent's metrics, health route and page."""

import json
import re
import signal
import socket
import subprocess

import pytest

from ktdev.ports import free_port
from ktdev.signals import send_signal
from support.agent import check, flow, netcat
from support.browser import Browser
from support.monitoring import Monitoring

ODD_NAME = "<b>\"é'&amp;</b>"
SEQ = {"r1": {"type": "seq", "totalEvents": 25}}
NULL = {"k1": {"type": "null"}}
SMALL = {"type": "memory", "capacity": 100, "transactionCapacity": 100}

# Debian's Python has Prometheus's own parser.
READ_PROMETHEUS = """
import json, sys
from prometheus_client.parser import text_string_to_metric_families as parse
json.dump([[f.type, *s[:3]] for f in parse(sys.stdin.read()) for s in f.samples], sys.stdout)
"""

CARDS = """Object.fromEntries([...document.querySelectorAll("article")].map(card =>
    [card.querySelector("h3").textContent, card.innerText]))"""
HEALTH = 'document.getElementById("health")?.textContent'

# The lowest ratio of any text's luminance to that of the page or a card, as WCAG defines it.
CONTRAST = """{
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  Math.min(...[...document.querySelectorAll("h1, h2, h3, p, a, span")].map(element => {
    const ratio = light(getComputedStyle(element).color) /
      light(getComputedStyle(element.closest("article, body")).backgroundColor);
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture
def monitoring():
    return Monitoring()


def avro_sink(port, **properties):
    return {"type": "avro", "hostname": "127.0.0.1", "port": port} | properties


def netcat_source(port):
    return {"type": "netcat", "bind": "127.0.0.1", "port": port}


def test_both_formats_give_the_counts(agent, monitoring):
    channels = {"c1": SMALL, "held": SMALL}
    running = agent(
        flow(sources={ODD_NAME: SEQ["r1"]}, channels=channels, sinks=NULL),
        *monitoring.flags,
        drain_ms=0,
    )
    source = f"SOURCE.{ODD_NAME}"
    running.wait_until(lambda: monitoring.value(source, "EventAcceptedCount") == "25")
    running.wait_until(lambda: monitoring.value("SINK.k1", "EventDrainSuccessCount") == "25")
    assert monitoring.value("CHANNEL.held", "ChannelFillPercentage") == "25.0"
    assert monitoring.value("CHANNEL.c1", "ChannelFillPercentage") == "0.0"
    assert monitoring.health() == (200, "ok", [])

    _, content_type, text = monitoring.ask("/metrics/prometheus")
    assert content_type == "text/plain; version=0.0.4; charset=utf-8"
    scraper = "application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.3"
    assert monitoring.ask("/metrics", Accept=scraper)[1] == content_type
    assert "json" in monitoring.ask("/metrics", Accept="application/json, text/plain, */*")[1]
    reader = ["/usr/bin/python3", "-I", "-c", READ_PROMETHEUS]
    samples = json.loads(subprocess.check_output(reader, input=text.encode()))
    for kind, name, labels, value in [
        ("counter", "kt_source_events_accepted_total", {"source": ODD_NAME, "type": "seq"}, 25),
        ("gauge", "kt_channel_size", {"channel": "held", "type": "memory"}, 25),
        ("gauge", "kt_sink_state", {"sink": "k1", "type": "null", "state": "active"}, 1),
        ("gauge", "kt_agent_health", {}, 0),
    ]:
        assert [kind, name, {"agent": "a1"} | labels, value] in samples
    families = re.findall(r"^# TYPE (\S+)", text, re.MULTILINE)
    assert sorted(families) == sorted({name for _, name, _, _ in samples})
    running.stop(status=1)


def test_health_follows_the_sinks_and_the_stop(agent, monitoring):
    port, next_port = free_port(), free_port()
    conf = flow(sources={"r1": netcat_source(port)}, sinks={"k1": avro_sink(next_port)})
    running = agent(conf, *monitoring.flags, drain_ms=600_000)
    netcat(port, ["one"])
    problems = ["channel c1 has no working sink", "sink k1 is backing off"]
    running.wait_until(lambda: monitoring.health() == (503, "failing", problems))

    send_signal(running.pid, signal.SIGTERM)
    running.wait_until(lambda: "agent a1 is stopping" in monitoring.health()[2])
    assert monitoring.value("CHANNEL.c1", "ChannelSize") == "1"
    agent(flow(sources={"r1": netcat_source(next_port) | {"type": "avro"}}, sinks=NULL))
    assert running.process.popen.wait() == 0


def test_it_binds_loopback_unless_told(agent, monitoring):
    conf = flow(sources=SEQ, sinks=NULL)
    assert f"monitoring at {monitoring.url}" in agent(conf, *monitoring.flags).log
    with pytest.raises(ConnectionRefusedError):
        monitoring.ask("/health", host="127.0.0.2")
    agent(conf, *monitoring.flags, "-Dkt.monitoring.bind=127.0.0.2")
    assert monitoring.ask("/health", host="127.0.0.2")[0] == 200


def test_events_flow_without_monitoring(agent, monitoring):
    conf = flow(sources=SEQ, sinks={"k1": {"type": "logger"}})
    with socket.create_server(("127.0.0.1", monitoring.port)):
        for flags, message in [
            (monitoring.flags, f"127.0.0.1:{monitoring.port}: the port is already in use"),
            (["-Dflume.monitoring.type=ganglia"], "the only type supported"),
        ]:
            running = agent(conf, *flags)
            running.process.wait_for(lambda result: len(result.lines) == 25)
            assert re.search(f"no metrics are served.*{message}", running.stop().err)


def test_check_refuses_a_bad_port(tmp_path):
    flags = ["-Dflume.monitoring.type=HTTP", "-Dflume.monitoring.port=http"]
    result = check(tmp_path, flow(sources=SEQ, sinks=NULL), *flags, status=2)
    assert "port is 'http'; expected 0 to 65535" in result.err


def failover_flow(port, **more_sinks):
    sinks = {"main": avro_sink(free_port()), ODD_NAME: NULL["k1"], "spare": NULL["k1"]}
    group = {"sinks": " ".join(sinks), "processor.type": "failover"}
    group |= {f"processor.priority.{name}": 9 - i for i, name in enumerate(sinks)}
    return flow(
        sources={"r1": netcat_source(port)},
        channels={"c1": SMALL, "held": SMALL},
        sinks=sinks | more_sinks,
        groups={"g1": group},
    )


def see_the_flow(browser, port):
    netcat(port, ["line"] * 40)
    browser.wait_for(CARDS, lambda cards: re.search(r"[1-9][\d.]* events/s", cards[ODD_NAME]))
    cards = browser.wait_for(CARDS, lambda cards: "40 delivered" in cards[ODD_NAME])
    assert "active" in cards[ODD_NAME]
    assert "backing off" in cards["main"]
    assert "standby" in cards["spare"]
    assert "40% full" in cards["held"]
    assert browser.evaluate(HEALTH) == "degraded"
    assert browser.evaluate('document.querySelectorAll(".group article").length') == 3
    lengths = '[...document.querySelectorAll("#edges path")].map(path => path.getTotalLength() > 0)'
    assert browser.evaluate(lengths) == [True] * 5


def see_both_schemes(browser):
    backgrounds = set()
    for scheme in ("light", "dark"):
        browser.prefer(scheme)
        backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert browser.evaluate(CONTRAST) >= 4.5
    assert len(backgrounds) == 2


def test_the_page_in_a_browser(agent, monitoring, tmp_path):
    port = free_port()
    conf = failover_flow(port)
    running = agent(conf, *monitoring.flags)
    with Browser(tmp_path) as browser:
        browser.open(monitoring.url)
        browser.wait_for(CARDS)
        see_the_flow(browser, port)
        see_both_schemes(browser)
        browser.resize(360, 700)
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360
        assert browser.reported("Log.entryAdded") == []

        send_signal(running.pid, signal.SIGSTOP)
        browser.wait_for(HEALTH, lambda text: text == "not answering")
        card = browser.evaluate(CARDS)[ODD_NAME]
        assert re.search(r"unknown.*\N{EN DASH} events/s.*40 delivered", card, re.DOTALL)
        send_signal(running.pid, signal.SIGCONT)
        browser.wait_for(HEALTH, lambda text: text == "degraded")

        running.conf.write_text(failover_flow(port, added={"type": "null", "channel": "held"}))
        send_signal(running.pid, signal.SIGHUP)
        browser.wait_for(CARDS, lambda cards: "40 delivered" in cards.get("added", ""))

        assert browser.reported("Runtime.exceptionThrown") == []
        asked = {sent["request"]["url"] for sent in browser.reported("Network.requestWillBeSent")}
        assert asked - {"data:,"} == {monitoring.url, f"{monitoring.url}status"}
    running.stop()
