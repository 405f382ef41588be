"""TLS and ipFilter against real Flume, in one JVM."""

from ktdev.security import STORE_PASSWORD, create_credentials
from support import avro, free_port, run
from support.agent import flow, roll_sink, rolled_lines
from support.kafka import needing_java

CLIENTS = ("127.0.0.1", "127.0.0.2", "127.0.0.22", "127.0.1.2")
# Only 127.0.0.1 gets as far as a name, so that the hosts file answers and no DNS server is asked.
OTHERS = "deny:ip:127.0.0.2*, deny:ip:127.0.1.2"
RULES = (
    f"{OTHERS}, allow:name:localhost, deny:ip:*",
    "deny:ip:127.0.0.?",
    "deny:ip:127.0.0.22,allow:ip:127.[0-1].0.*,deny:ip:*",
    f"{OTHERS}, allow:name:local*,deny:name:*",
)
# Flume's sink waits for keep-alive before it sends a partial batch.
CHANNEL = {"type": "memory", "capacity": 10000, "transactionCapacity": 1000, "keep-alive": 1}


def hops(pairs, filtered_ports):
    sources = {f"r{n}": source | {"channels": f"c{n}"} for n, (source, _) in enumerate(pairs)}
    for port, rules in zip(filtered_ports, RULES, strict=True):
        sources[f"f{port}"] = avro.source(port, channels="c0", ipFilter=True, ipFilterRules=rules)
    return flow(
        channels={f"c{n}": CHANNEL for n in range(len(pairs))},
        sources=sources,
        sinks={f"k{n}": sink | {"channel": f"c{n}"} for n, (_, sink) in enumerate(pairs)},
    )


def test_tls_both_ways_and_the_same_clients_admitted(agent, flume, tmp_path):
    keys, folder = tmp_path / "keys", tmp_path / "out"
    with needing_java():
        create_credentials(keys)
    server = {"ssl": True, "keystore": keys / "broker.p12", "keystore-password": STORE_PASSWORD}
    client = {"ssl": True, "truststore": keys / "truststore.p12"}
    client |= {"truststore-password": STORE_PASSWORD}
    deflate = {"compression-type": "deflate"}
    older = {"include-cipher-suites": "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"}
    entry, into, across, back, out = (free_port() for _ in range(5))
    our_filters, their_filters = ([free_port() for _ in RULES] for _ in range(2))

    our_hops = (
        (avro.source(entry), avro.sink(into, **client, **older)),
        (avro.source(across, **server, **deflate), avro.sink(back, **client, **deflate)),
        (avro.source(out, **server), roll_sink(folder, **{"sink.serializer": "HEADER_AND_TEXT"})),
    )
    their_hops = (
        (avro.source(into, **server), avro.sink(across, **client, **deflate)),
        (avro.source(back, **server, **deflate), avro.sink(out, **client)),
    )
    ours = agent(hops(our_hops, our_filters))
    theirs = flume(hops(their_hops, their_filters)).wait_for_ports(into, back, *their_filters)

    lines = [f"{number} é" + "x" * (number % 300) for number in range(999)] + ["y" * 300000]
    (tmp_path / "headers").write_text("site = Zürich\n")
    sending = ("-H", "127.0.0.1", "-p", entry, "-R", tmp_path / "headers")
    run("kt-agent", "avro-client", *sending, input="\n".join(lines))
    theirs.wait_until(lambda: len(rolled_lines(folder)) >= len(lines))
    assert rolled_lines(folder) == [f"{{site=Zürich}} {line}" for line in lines]
    assert "dropped the connection" not in ours.log

    def admitted(ports):
        return [[client for client in CLIENTS if avro.admits(port, client)] for port in ports]

    expected = admitted(their_filters)
    assert all(0 < len(each) < len(CLIENTS) for each in expected)
    assert admitted(our_filters) == expected
