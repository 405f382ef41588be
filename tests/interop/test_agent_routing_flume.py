"""The same events through Flume's selectors and kt-agent's."""

import random

from support import avro, free_port
from support.agent import flow, roll_sink, rolled_lines
from support.events import put

SELECTORS = {
    "mapped": {
        "selector.type": "multiplexing",
        "selector.header": "state",
        "selector.mapping.CZ": "{0}",
        "selector.mapping.US": "{1} {0}",
        "selector.mapping.a.b": "{2}",
        "selector.optional.CZ": "{0} {2}",
        "selector.optional.DE": "{0}",
        "selector.default": "{1}",
    },
    "lossy": {
        "selector.type": "org.apache.flume.channel.MultiplexingChannelSelector",
        "selector.mapping.CZ": "{0} {1}",
        "selector.optional.US": "{2}",
    },
    "copied": {"selector.optional": "{2}"},
}
VALUES = ["CZ", "US", "DE", "cz", "a.b", " CZ", "CZE", " ", "", None]


def make_events():
    rng = random.Random(8)
    for n in range(60):
        headers = {name: rng.choice(VALUES) for name in ("state", "flume.selector.header")}
        yield f"event {n}", {name: value for name, value in headers.items() if value is not None}


def routing_flow(folder, ports):
    sources, channels, sinks = {}, {}, {}
    for source, selector in SELECTORS.items():
        own = [f"{source}{n}" for n in range(3)]
        sources[source] = avro.source(ports[source], channels=" ".join(own))
        sources[source] |= {key: value.format(*own) for key, value in selector.items()}
        for name in own:
            channels[name] = {"type": "memory"}
            sinks[name] = roll_sink(
                folder / name, channel=name, **{"sink.serializer": "header_and_text"}
            )
    return flow(sources=sources, channels=channels, sinks=sinks)


def written(folder):
    """Returns each sink's events in order. Flume writes headers in the order of their hashes."""
    outputs = {}
    for sink in folder.iterdir():
        pairs = (line[1:].split("} ") for line in rolled_lines(sink))
        outputs[sink.name] = [(body, sorted(headers.split(", "))) for headers, body in pairs]
    return outputs


def test_each_channel_gets_what_flume_gives_it(agent, flume, tmp_path):
    events = list(make_events())

    def run_through(start, folder):
        folder.mkdir()
        ports = {source: free_port() for source in SELECTORS}
        running = start(routing_flow(folder, ports))
        if start is flume:
            running.wait_for_ports(*ports.values())
        for port in ports.values():
            # One a call, as Flume moves a batch's optional events behind its required ones.
            for event in events:
                put(port, [event])
        return running

    run_through(agent, tmp_path / "kt").stop()
    ours = written(tmp_path / "kt")
    assert all(ours.values())
    assert len(ours["copied2"]) == len(events)
    theirs = run_through(flume, tmp_path / "flume")
    theirs.wait_until(lambda: written(tmp_path / "flume") == ours)
