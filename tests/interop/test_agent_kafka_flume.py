"""The Kafka source and channel beside Flume's, under Kafka's security, and with ZooKeeper."""

from ktdev.zookeeper import create_znode
from support import avro, free_port, unique_name
from support.agent import flow, roll_sink, rolled_lines
from support.consuming import filled
from support.events import put, records
from support.kafka_parts import committed, kafka_channel, kafka_source, write_records

STAMP = 1700000000000
TRACED = [{"name": "trace", "value": "first"}, {"name": "trace", "value": "last"}]
PLAIN = [
    {"value": b"bare"},
    {"value": b"keyed \xff", "key": "k", "headers": [*TRACED, {"name": "other", "value": "x"}]},
    {"value": b"", "key": ""},
    {"value": None, "key": "tombstone"},
]
OWN = {"timestamp": "5", "from": "elsewhere", "partition": "9", "offset": "8", "key": "inner"}
WRAPPED = [
    {"value": avro.event("bare")},
    {"value": avro.event("own", OWN.items())},
    {"value": avro.event("outer key", OWN.items()), "key": "outer"},
]
EVENTS = [("one", {"a": "b", "é": "ü"}), ("two", {"key": "k", "p": "1"}), (b"\xff", {}), ("", {})]


def shown(folder):
    """Returns the events that header_and_text wrote, whose headers come in any order."""
    halves = (line[1:].partition("} ") for line in rolled_lines(folder))
    return sorted((body, sorted(headers.split(", "))) for headers, _, body in halves)


class Side:
    """One agent with every case, which reads what it and the other write to their channels."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.written = {parse: unique_name("channel") for parse in (True, False)}
        folder.mkdir()

    def conf(self, broker, plain, wrapped, other):
        def group():
            return unique_name("group")

        renamed = {"useFlumeEventFormat": True, "topicHeader": "from"}
        sources = {
            "plain": kafka_source(broker, plain, group(), {"header.id": "trace"}),
            "untitled": kafka_source(broker, plain, group(), {"setTopicHeader": False}),
            "wrapped": kafka_source(broker, wrapped, group(), renamed),
        }
        channels = {}
        for name, source in sources.items():
            source["channels"] = name
            channels[name] = {"type": "memory", "capacity": 1000, "transactionCapacity": 1000}
        for parse, topic in other.written.items():
            rules = {"parseAsFlumeEvent": parse}
            channels[f"take{parse}"] = kafka_channel(broker, topic, group(), rules)
        serializer = {"sink.serializer": "header_and_text"}
        sinks = {c: roll_sink(self.folder / c, channel=c, **serializer) for c in channels}
        for parse, topic in self.written.items():
            rules = {"parseAsFlumeEvent": parse, "partitionIdHeader": "p", "defaultPartitionId": 0}
            channels[f"put{parse}"] = kafka_channel(broker, topic, group(), rules)
        sources["in"] = avro.source(self.port, channels="putTrue putFalse")
        return flow(sources=sources, channels=channels, sinks=sinks)

    def output(self):
        return {folder.name: shown(folder) for folder in self.folder.iterdir()}

    def stored(self, broker):
        """Flume orders an event's headers by their hash, so a value's bytes are sorted."""
        return [
            sorted((r["partition"], r["offset"], r["key"], sorted(r["value"])) for r in found)
            for found in (records(broker, topic) for topic in self.written.values())
        ]


def test_events_and_records_are_those_of_flume(agent, flume, kt_broker, tmp_path):
    ours, theirs = Side(tmp_path / "ours"), Side(tmp_path / "theirs")
    plain, wrapped = (kt_broker.create_topic(unique_name("topic")) for _ in range(2))
    for topic, entries in ((plain, PLAIN), (wrapped, WRAPPED)):
        write_records(kt_broker, topic, [entry | {"timestamp": STAMP} for entry in entries])
    for topic in (*ours.written.values(), *theirs.written.values()):
        kt_broker.create_topic(topic, 2)
    java = flume(theirs.conf(kt_broker, plain, wrapped, ours))
    running = agent(ours.conf(kt_broker, plain, wrapped, theirs))
    java.wait_for_ports(theirs.port)
    put(ours.port, EVENTS)
    put(theirs.port, EVENTS)

    total = 2 * len(PLAIN) + len(WRAPPED) + 2 * len(EVENTS)
    running.wait_until(lambda: sum(map(len, ours.output().values())) == total)
    java.wait_until(lambda: sum(map(len, theirs.output().values())) == total)
    assert ours.output() == theirs.output()
    assert ("one", ["a=b", "é=ü"]) in ours.output()["takeTrue"]
    assert ours.stored(kt_broker) == theirs.stored(kt_broker)
    assert "undecodable" not in running.stop().err


def test_both_halves_of_a_channel_reach_a_secure_listener(agent, kafka4, topic, group, tmp_path):
    rules = {"kafka.bootstrap.servers": kafka4.address("sasl_tls")}
    for name, value in kafka4.client_settings("sasl_tls").items():
        rules |= {f"kafka.producer.{name}": value, f"kafka.consumer.{name}": value}
    channels = {"c1": kafka_channel(kafka4, kafka4.create_topic(topic), group, rules)}
    sources = {"r1": {"type": "seq", "totalEvents": 3}}
    running = agent(
        flow(sources=sources, channels=channels, sinks={"k": roll_sink(tmp_path / "o")})
    )
    running.wait_until(lambda: rolled_lines(tmp_path / "o") == ["0", "1", "2"])
    assert "app-secret" not in running.stop().err


def test_the_global_stores_serve_a_client_that_names_none(agent, kafka4, topic, group, tmp_path):
    lines = filled(kafka4, topic, 2)
    settings = kafka4.client_settings("mtls")
    env = {}
    for store in ("keystore", "truststore"):
        for ours, theirs in (("PATH", "location"), ("PASSWORD", "password"), ("TYPE", "type")):
            env[f"FLUME_SSL_{store.upper()}_{ours}"] = str(
                settings.get(f"ssl.{store}.{theirs}", "")
            )
    rules = {"kafka.bootstrap.servers": kafka4.address("mtls")}
    rules |= {"kafka.consumer.security.protocol": "SSL"}
    sources = {"r1": kafka_source(kafka4, topic, group, rules)}
    running = agent(flow(sources=sources, sinks={"k1": roll_sink(tmp_path / "out")}), env=env)
    running.wait_until(lambda: rolled_lines(tmp_path / "out") == lines)


def test_old_names_find_brokers_and_offsets_in_zookeeper(agent, kafka3, topic, group, tmp_path):
    lines = filled(kafka3, topic, 10)
    address, _, chroot = kafka3.zookeeper.partition("/")
    path = f"/{chroot}/consumers/{group}/offsets/{topic}/0"
    create_znode(int(address.rpartition(":")[2]), path, b"7")
    old = {
        "type": "org.apache.flume.source.kafka.KafkaSource",
        "zookeeperConnect": kafka3.zookeeper,
        "topic": topic,
        "groupId": group,
        "kafka.consumer.timeout.ms": 100,
    }
    running = agent(flow(sources={"r1": old}, sinks={"k1": roll_sink(tmp_path / "out")}))
    running.wait_until(lambda: rolled_lines(tmp_path / "out") == lines[7:])
    running.stop()
    assert committed(kafka3, topic, group) == 10
