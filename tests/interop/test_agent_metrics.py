"""/metrics beside that of a running Flume."""

from ktdev.ports import free_port, is_listening
from support.agent import conf_file, flow, roll_sink
from support.flume import flume_java_command
from support.monitoring import Monitoring
from support.names import unique_name

EVENTS = "30"
OURS_ALONE = {
    "EventFilteredCount",
    "EventUnroutedCount",
    "OptionalChannelMissCount",
    "DeadLetterCount",
    "DeadLetterDiscardedCount",
    # Flume's Kafka components lack these.
    "EventReadFail",
    "ChannelWriteFail",
    "GenericProcessingFail",
    "EventWriteFail",
    "ChannelReadFail",
}
# They depend on the clock, or on how often a sink looked at an empty channel.
UNREPEATABLE = ("Time", "Timer", "TakeAttemptCount", "EmptyCount", "UnderflowCount")
DONE = [
    ("SOURCE.spool", "EventAcceptedCount"),
    ("SOURCE.tail", "EventAcceptedCount"),
    ("SINK.roll", "EventDrainSuccessCount"),
    ("SINK.kafka", "EventDrainSuccessCount"),
]


def configuration(folder, bootstrap):
    (folder / "spool").mkdir(parents=True)
    for path in (folder / "spool/lines", folder / "tailed"):
        path.write_text("line\n" * int(EVENTS))
    spool = {"type": "spooldir", "spoolDir": folder / "spool", "channels": "memory held"}
    tail = {"type": "TAILDIR", "filegroups": "f", "filegroups.f": folder / "tailed"}
    tail |= {"positionFile": folder / "positions", "channels": "disk"}
    tail["maxBatchCount"] = 100  # Otherwise kt-agent gives a file channel larger batches.
    memory = {"type": "memory", "capacity": 240, "transactionCapacity": 100}
    disk = {"type": "file", "checkpointDir": folder / "point", "dataDirs": folder / "data"}
    kafka = {
        "type": "org.apache.flume.sink.kafka.KafkaSink",
        "channel": "disk",
        "kafka.bootstrap.servers": bootstrap,
        "kafka.topic": unique_name("metrics"),
    }
    nowhere = {"type": "avro", "hostname": "127.0.0.1", "port": free_port(), "channel": "held"}
    return flow(
        sources={"spool": spool | {"batchSize": 10}, "tail": tail | {"batchSize": 10}},
        channels={"memory": memory, "disk": disk, "held": memory},
        sinks={"roll": roll_sink(folder / "out"), "kafka": kafka, "nowhere": nowhere},
    )


def settled_metrics(process, monitoring):
    process.wait_for(lambda _: is_listening(monitoring.port))
    process.wait_for(lambda _: all(monitoring.value(*key) == EVENTS for key in DONE))
    return monitoring.metrics()


def test_keys_and_counts_are_flumes(agent, spawn, kt_broker, tmp_path):
    theirs, ours = Monitoring(), Monitoring()
    conf = conf_file(tmp_path, configuration(tmp_path / "flume", kt_broker.bootstrap))
    java = spawn(*flume_java_command("LoopbackMetrics"), theirs.port, "-n", "a1", "-f", conf)
    running = agent(configuration(tmp_path / "kt", kt_broker.bootstrap), *ours.flags)
    expected = settled_metrics(java, theirs)
    got = settled_metrics(running.process, ours)

    assert got.keys() == expected.keys()
    different = {}
    for part, values in expected.items():
        assert values.keys() <= got[part].keys() <= values.keys() | OURS_ALONE, part
        assert all(isinstance(value, str) for value in got[part].values())
        different |= {
            (part, key): (value, got[part][key])
            for key, value in values.items()
            if value != got[part][key] and not key.endswith(UNREPEATABLE) and "nowhere" not in part
        }
    assert different == {}

    for method, path in [("GET", "/METRICS?x=1"), ("POST", "/metrics")]:
        assert ours.ask(path, method)[:2] == theirs.ask(path, method)[:2]
    for method, path in [("GET", "/"), ("GET", "/other"), ("OPTIONS", "/"), ("TRACE", "/metrics")]:
        assert ours.ask(path, method)[0] == theirs.ask(path, method)[0]
