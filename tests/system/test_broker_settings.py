"""What kt-broker makes of server.properties and of its data folder."""

import pytest

from support import free_port, run
from support.wire import Client

ANY_PORT = "listeners=PLAINTEXT://127.0.0.1:0"

# The settings that Kafka's sample files have, by release and mode.
COMMON = """
num.network.threads=3
num.io.threads=8
socket.send.buffer.bytes=102400
socket.receive.buffer.bytes=102400
socket.request.max.bytes=104857600
log.dirs=data
num.partitions=1
num.recovery.threads.per.data.dir=1
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.retention.hours=168
log.retention.check.interval.ms=300000
"""
ZOOKEEPER_3 = """
broker.id=0
zookeeper.connect=127.0.0.1:{port}
zookeeper.connection.timeout.ms=18000
group.initial.rebalance.delay.ms=0
listeners=PLAINTEXT://127.0.0.1:0
"""
KRAFT_3 = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@localhost:{port}
listeners=PLAINTEXT://:0,CONTROLLER://:{port}
inter.broker.listener.name=PLAINTEXT
advertised.listeners=PLAINTEXT://localhost:0,CONTROLLER://localhost:{port}
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,\\
    SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL
log.segment.bytes=1073741824
"""
KRAFT_4 = KRAFT_3.replace("voters=1@", "bootstrap.servers=") + (
    "share.coordinator.state.topic.replication.factor=1\nshare.coordinator.state.topic.min.isr=1\n"
)


def overrides(*settings):
    return [word for setting in (ANY_PORT, *settings) for word in ("--override", setting)]


def address_of(process):
    return process.wait_for(lambda result: result.out.endswith("\n")).out.split()[-1]


def settings_of(client, kind, name):
    resources = [{"resource_type": kind, "resource_name": name, "configuration_keys": None}]
    (result,) = client.call("DescribeConfigs", 4, resources=resources)["results"]
    return {config["name"]: config["value"] for config in result["configs"]}


@pytest.mark.parametrize(
    ("style", "node"), [(ZOOKEEPER_3, 0), (KRAFT_3, 1), (KRAFT_4, 1)], ids=["3-zk", "3", "4"]
)
def test_stock_files_load_and_idle_settings_are_listed_once(spawn, tmp_path, style, node):
    (tmp_path / "server.properties").write_text(COMMON + style.format(port=free_port()))
    process = spawn("kt-broker", "server.properties", cwd=tmp_path)
    with Client(address_of(process)) as client:
        assert client.call("Metadata", 12)["controller_id"] == node
        assert settings_of(client, 4, str(node))["socket.send.buffer.bytes"] == "102400"
    log = process.stop(status=0).err
    (listing,) = [line for line in log.splitlines() if "have no effect" in line]
    for name in ("num.io.threads", "offsets.topic.replication.factor"):
        assert name in listing
        assert log.count(name) == 1
    assert "log.retention.hours" not in log
    assert "such a setting" not in log
    assert (tmp_path / "data" / "kt.identity").exists()


def test_a_name_that_kafka_lacks_too_gets_the_likely_one(own_broker):
    meant = {
        "replica.max.bytes": "message.max.bytes",
        "num.partitons": "num.partitions",
        "retention.ms": "log.retention.ms",
    }
    lines = own_broker(dict.fromkeys(meant, 5)).log.splitlines()
    for written, likely in meant.items():
        assert any(f" {written}: " in line and f"did you mean {likely}?" in line for line in lines)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("listeners=SSL://127.0.0.1:0", "has no TLS or SASL"),
        ("listener.security.protocol.map=PLAINTEXT:SASL_SSL", "has no TLS or SASL"),
        ("ssl.keystore.password=hunter2", "asks for security"),
        ("authorizer.class.name=kafka.security.authorizer.AclAuthorizer", "asks for security"),
        ("kt.synk=never", "did you mean kt.sync?"),
        ("num.partitions=many", "num.partitions"),
        ("log.dirs=a,b", "one folder"),
    ],
)
def test_a_refused_setting_stops_it_before_it_touches_the_disk(tmp_path, setting, cause):
    result = run("kt-broker", *overrides(setting), cwd=tmp_path, status=2)
    assert cause in result.err
    assert "hunter2" not in result.err
    assert (result.out, list(tmp_path.iterdir())) == ("", [])


def test_broker_settings_are_the_defaults_of_topics(own_broker):
    broker = own_broker({"log.retention.hours": 1, "log.retention.minutes": 2})
    broker.create_topic("plain")
    broker.create_topic("own", config={"retention.ms": 7000})
    for expected in ("120000", "3600000"):
        with Client(broker.bootstrap) as client:
            assert settings_of(client, 2, "plain")["retention.ms"] == expected
            assert settings_of(client, 2, "own")["retention.ms"] == "7000"
        broker.settings.pop("log.retention.minutes", None)
        broker.restart()


def test_a_second_broker_on_the_folder_is_refused(own_broker, tmp_path):
    first = own_broker()
    (tmp_path / "alias").symlink_to(first.data)
    for folder in (first.data, tmp_path / "alias"):
        refusal = run("kt-broker", *overrides(f"log.dirs={folder}"), cwd=tmp_path, status=1)
        assert str(first.data) in refusal.err
        assert str(first.pid) in refusal.err
    first.create_topic("unharmed")


def test_kafkas_own_folder_is_left_alone(tmp_path):
    (tmp_path / "meta.properties").write_text("version=1\n")
    refusal = run("kt-broker", *overrides(f"log.dirs={tmp_path}"), cwd=tmp_path, status=2)
    assert "belongs to Apache Kafka" in refusal.err
    assert [path.name for path in tmp_path.iterdir()] == ["meta.properties"]
