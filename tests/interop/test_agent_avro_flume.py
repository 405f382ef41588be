"""Avro RPC with real Flume: its source, its sink, its client and its Log4j appender."""

from support import avro, free_port, run
from support.agent import flow, roll_sink, rolled_lines
from support.flume import flume_avro_client, flume_java_command

WITH_HEADERS = {"sink.serializer": "HEADER_AND_TEXT"}
DEFLATE = {"compression-type": "deflate"}


def test_events_pass_through_flume_unchanged(agent, flume, tmp_path):
    """Two hops in and two out, one of each with deflate."""
    entry, into, across, back, out = (free_port() for _ in range(5))
    # Flume's sink waits for keep-alive before it sends a partial batch.
    roomy = {"type": "memory", "capacity": 10000, "transactionCapacity": 1000, "keep-alive": 1}

    def hops(*pairs):
        numbered = list(enumerate(pairs))
        return flow(
            channels={f"c{n}": roomy for n, _ in numbered},
            sources={f"r{n}": source | {"channels": f"c{n}"} for n, (source, _) in numbered},
            sinks={f"k{n}": sink | {"channel": f"c{n}"} for n, (_, sink) in numbered},
        )

    folder = tmp_path / "out"
    ours = agent(
        hops(
            (avro.source(entry), avro.sink(into)),
            (avro.source(across, **DEFLATE), avro.sink(back, **DEFLATE)),
            (avro.source(out), roll_sink(folder, **WITH_HEADERS)),
        )
    )
    theirs = flume(
        hops(
            (avro.source(into), avro.sink(across, **DEFLATE)),
            (avro.source(back, **DEFLATE), avro.sink(out)),
        )
    ).wait_for_ports(into, back)

    lines = [f"{number} é" + "x" * (number % 300) for number in range(4999)] + ["y" * 300000]
    (tmp_path / "headers").write_text("site = Zürich\n")
    sending = ("-H", "127.0.0.1", "-p", entry, "-R", tmp_path / "headers")
    run("kt-agent", "avro-client", *sending, input="\n".join(lines))
    theirs.wait_until(lambda: len(rolled_lines(folder)) >= len(lines))
    assert rolled_lines(folder) == [f"{{site=Zürich}} {line}" for line in lines]
    assert "dropped the connection" not in ours.log


def test_flumes_own_client(agent, tmp_path):
    port, folder = free_port(), tmp_path / "out"
    ours = agent(flow(sources={"r1": avro.source(port)}, sinks={"k1": roll_sink(folder)}))
    lines = [f"line {number}" for number in range(250)]
    flume_avro_client("-H", "127.0.0.1", "-p", port, input="\n".join(lines))
    assert "warning" not in ours.stop().err
    assert rolled_lines(folder) == lines


def test_log4j_appender_balances_over_two_agents(agent, tmp_path):
    folders = {free_port(): tmp_path / name for name in ("first", "second")}
    agents = [
        agent(flow(sources={"r1": avro.source(port)}, sinks={"k1": roll_sink(to, **WITH_HEADERS)}))
        for port, to in folders.items()
    ]
    run(*flume_java_command("LogLines"), " ".join(f"127.0.0.1:{port}" for port in folders), 20)
    for running in agents:
        running.stop()
    for start, folder in enumerate(folders.values()):
        headers, bodies = zip(*(line.split("} ") for line in rolled_lines(folder)), strict=True)
        assert list(bodies) == [f"line {number}" for number in range(start, 20, 2)]
        assert all("flume.client.log4j.logger.name=shop" in each for each in headers)
