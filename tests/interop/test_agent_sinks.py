"""The Kafka and file_roll sinks beside Flume's, and under Kafka's security."""

from operator import itemgetter

from support import avro, free_port, run, unique_name
from support.agent import flow, roll_sink
from support.events import kafka_sink, put, records, values
from support.flume import flume_java_command
from support.wire import Client

ESCAPES = "%{app}-%Y.%y.%m.%d.%H.%I.%M.%S.%j.%a.%A.%b.%B.%p.%s.%e.%n.%k.%l.%t.%q"
EXPANDED = (
    "web-2024.24.03.05.07.07.00.00.065.Tue.Tuesday.Mar.March.AM.1709622000.5.3.7.7.1709622000123."
)
HEADERS = {"app": "web", "timestamp": "1709622000123"}


def two_sinks(port, bootstrap, prefix):
    rules = {"timestampHeader": "timestamp", "partitionIdHeader": "p", "header.app": "origin"}
    wrapped = {"channel": "c2", "useFlumeEventFormat": True, "allowTopicOverride": False}
    sinks = {
        "k1": kafka_sink(bootstrap, prefix + ESCAPES, rules),
        "k2": kafka_sink(bootstrap, prefix, wrapped),
    }
    channels = {name: {"type": "memory", "keep-alive": 0} for name in ("c1", "c2")}
    return flow(sources={"r1": avro.source(port)}, channels=channels, sinks=sinks)


def test_records_are_those_that_flume_makes(agent, flume, kt_broker):
    events = [(f"keyed {n}", HEADERS | {"key": f"user-{n}"}) for n in range(20)]
    events += [(b"\xff", HEADERS | {"p": "3"}), ("", HEADERS | {"key": ""})]
    fields = itemgetter("value", "key", "partition", "timestamp", "headers")

    def delivered(start):
        port, prefix = free_port(), unique_name("topic")
        topics = [kt_broker.create_topic(prefix + EXPANDED, 5), kt_broker.create_topic(prefix)]
        running = start(two_sinks(port, kt_broker.bootstrap, prefix), env={"TZ": "UTC"})
        if start is flume:
            running.wait_for_ports(port)
        put(port, events)
        running.wait_until(lambda: all(len(records(kt_broker, t)) >= len(events) for t in topics))
        plain, wrapped = (records(kt_broker, topic) for topic in topics)
        # Flume orders an event's headers by their hash.
        return sorted(map(fields, plain)), [(r["key"], sorted(r["value"])) for r in wrapped]

    assert delivered(agent) == delivered(flume)


def test_avro_files_are_read_by_avro(agent, tmp_path):
    port = free_port()
    sink = roll_sink(tmp_path / "out", **{"sink.serializer": "avro_event", "sink.batchSize": 2})
    running = agent(flow(sources={"r1": avro.source(port)}, sinks={"k1": sink}))
    put(port, [("one", {"k": "v"}), "", "three"])
    running.stop()
    read = run(*flume_java_command("ReadAvroFile"), *(tmp_path / "out").iterdir())
    assert read.lines == ["{k=v} one", "{} ", "{} three"]


def test_producer_properties_reach_a_secure_listener(agent, kafka4, topic):
    port = free_port()
    login = {f"kafka.producer.{k}": v for k, v in kafka4.client_settings("sasl_tls").items()}
    sinks = {"k1": kafka_sink(kafka4.address("sasl_tls"), kafka4.create_topic(topic), login)}
    running = agent(flow(sources={"r1": avro.source(port)}, sinks=sinks))
    put(port, ["one"])
    running.wait_until(lambda: values(kafka4, topic) == ["one"])
    assert "app-secret" not in running.stop().err


def test_a_revoked_permission_is_retried(agent, own_kafka, topic, tmp_path):
    kafka = own_kafka(
        version=3,
        settings={
            "authorizer.class.name": "kafka.security.authorizer.AclAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
        },
    )
    port = free_port()
    sinks = {"k1": kafka_sink(kafka.bootstrap, kafka.create_topic(topic))}
    running = agent(flow(sources={"r1": avro.source(port)}, sinks=sinks))
    sent = []

    def send_one():
        sent.append(str(len(sent)))
        put(port, sent[-1:])

    send_one()
    running.wait_until(lambda: values(kafka, topic))
    with Client(kafka.bootstrap) as client:
        deny = {"resource_type": 2, "resource_pattern_type": 3, "resource_name": topic}
        deny |= {"principal": "User:*", "host": "*", "operation": 4, "permission_type": 2}  # Write
        assert client.call("CreateAcls", 2, creations=[deny])["results"][0]["error_code"] == 0
        running.wait_until(lambda: send_one() or "the events stay in the channel" in running.log)
        nulls = dict.fromkeys(["resource_name_filter", "principal_filter", "host_filter"])
        kinds = ["resource_type_filter", "pattern_type_filter", "operation", "permission_type"]
        client.call("DeleteAcls", 2, filters=[nulls | dict.fromkeys(kinds, 1)])  # 1 matches any
    running.wait_for_log("delivering again")
    running.stop()
    assert set(values(kafka, topic)) == set(sent)
    assert not (tmp_path / ".flume").exists()
