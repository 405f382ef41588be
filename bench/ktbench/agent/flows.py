"""The configurations. Flume and kt-agent get the same text, but for folders, ports and topics."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ktdev.ports import HOST

NAME = "a1"
Properties = Mapping[str, object]


@dataclass(frozen=True)
class Batching:
    """How many events move at a time, in sources and sinks."""

    title: str
    events: int
    producer: Properties
    """Settings of the Kafka producer."""


TUNED = Batching("batches of 5,000", 5000, {"batch.size": 1_000_000, "linger.ms": 5})
DEFAULT = Batching("Flume's default batches of 100", 100, {})

MEMORY_CHANNEL = {"type": "memory", "capacity": 100_000, "transactionCapacity": 10_000}
# Paths are relative to the agent's own folder.
FILE_CHANNEL = {"type": "file", "checkpointDir": "checkpoint", "dataDirs": "data"}
# Left alone, Flume would take up to five seconds to notice a run's file.
PROMPT_POLLING = {"backoffSleepIncrement": 10, "maxBackoffSleep": 10}


def taildir_source(logs: Path, batching: Batching) -> dict[str, object]:
    """Follows the files named *.log in a folder."""
    return {
        "type": "TAILDIR",
        "filegroups": "logs",
        "filegroups.logs": f"{logs}/.*[.]log",
        "positionFile": logs.parent / "positions.json",
        "batchSize": batching.events,
    }


def avro_source(port: int) -> Properties:
    """Listens on loopback."""
    return {"type": "avro", "bind": HOST, "port": port}


def avro_sink(port: int, batching: Batching) -> Properties:
    """Sends to a port on loopback."""
    return {"type": "avro", "hostname": HOST, "port": port, "batch-size": batching.events}


def kafka_sink(bootstrap: str, topic: str, batching: Batching) -> Properties:
    """Produces with Flume's default of acks=1."""
    return {
        "type": "org.apache.flume.sink.kafka.KafkaSink",
        "kafka.bootstrap.servers": bootstrap,
        "kafka.topic": topic,
        "flumeBatchSize": batching.events,
        **{f"kafka.producer.{key}": value for key, value in batching.producer.items()},
    }


def flume_text(source: Properties, channel: Properties, sink: Properties) -> str:
    """Returns the file of an agent with one component of each kind."""
    components = [
        ("sources", "r1", {**source, "channels": "c1"}),
        ("channels", "c1", channel),
        ("sinks", "k1", {**sink, "channel": "c1"}),
    ]
    lines = []
    for kind, name, properties in components:
        lines.append(f"{NAME}.{kind} = {name}")
        lines += [f"{NAME}.{kind}.{name}.{key} = {value}" for key, value in properties.items()]
    return "\n".join(lines) + "\n"


def rsyslog_text(logs: Path, bootstrap: str, topic: str, batching: Batching) -> str:
    """Returns rsyslog's file for the same job, with its queue in memory."""
    # When librdkafka's queue is full, omkafka pauses for whole seconds.
    producer = {"queue.buffering.max.messages": 10_000_000, **batching.producer}
    settings = ", ".join(f'"{key}={value}"' for key, value in producer.items())
    return f"""\
global(workDirectory="{logs.parent}")
main_queue(queue.size="{MEMORY_CHANNEL["capacity"]}" queue.dequeueBatchSize="{batching.events}")
module(load="imfile")
module(load="omkafka")
template(name="line" type="string" string="%rawmsg%")
input(type="imfile" file="{logs}/*.log" tag="bench")
if $inputname == "imfile" then
    action(type="omkafka" broker=["{bootstrap}"] topic="{topic}" template="line"
           partitions.auto="on" confParam=[{settings}] topicConfParam=["acks=1"]
           action.resumeRetryCount="-1" action.resumeInterval="1")
else
    action(type="omfile" file="{logs.parent}/output.log")
"""
