"""The work that is done at two sizes. Each case varies one thing, which it is named for."""

from collections.abc import Callable
from pathlib import Path

from ktbench.agent.flows import FILE_CHANNEL, MEMORY_CHANNEL, TUNED, Properties, kafka_sink
from ktbench.bench import write_lines
from ktbench.scaling.rig import Rig

_NULL = {"type": "null"}
_KEYED = "--property parse.key=true --property key.separator=:"
_WHOLE = "--from-beginning --until-end"
_ENGINES = ("librdkafka", "direct")
# The header `name` gets what comes before the colon.
_NAMING = {
    "interceptors": "i",
    "interceptors.i.type": "regex_extractor",
    "interceptors.i.regex": "^([^:]{1,20})",
    "interceptors.i.serializers": "s",
    "interceptors.i.serializers.s.name": "name",
}


def records(rig: Rig, count: int) -> None:
    """Lines of 100 bytes in one file, and in four partitions."""
    lines = _input(rig, "lines")
    write_lines(lines, count)
    for engine in _ENGINES:
        rig.broker.create_topic(engine, 4)
        with rig.serving(f"writes from {engine}"):
            rig.tool(f"kt-produce, {engine}", f"produce --topic {engine} --engine {engine}", lines)
    with rig.serving("reads"):
        rig.tool("kt-consume", f"consume --topic direct {_WHOLE}", lines=count)
    rig.restart()

    tail, sink = _taildir(lines), kafka_sink(rig.broker.bootstrap, "sink", TUNED)
    channel = {
        "type": "org.apache.flume.channel.kafka.KafkaChannel",
        "kafka.bootstrap.servers": rig.broker.bootstrap,
        "kafka.topic": rig.broker.create_topic("channel"),
    }
    rig.agent("TAILDIR, memory channel, Kafka sink", count, tail, MEMORY_CHANNEL, sink)
    rig.agent("TAILDIR, file channel", count, tail, FILE_CHANNEL, _NULL)
    rig.agent("TAILDIR, Kafka channel", count, tail, channel, _NULL)
    rig.agent("Kafka source", count, _kafka_source(rig, "direct"), MEMORY_CHANNEL, _NULL)
    spool = _spooldir(lines) | _NAMING
    rig.agent("spooldir, interceptor, hdfs", count, spool, MEMORY_CHANNEL, _hdfs(rig, ""))


def files(rig: Rig, count: int) -> None:
    """Files of one line."""
    paths = [_input(rig, f"{number}") for number in range(count)]
    for path in paths:
        path.write_text(f"{path.name}:line\n")
    rig.tool("kt-produce", f"produce --topic {rig.broker.create_topic('t')}", *paths)
    tail = _taildir(paths[0])
    rig.agent("TAILDIR", count, tail, MEMORY_CHANNEL, _NULL)
    source = _kafka_source(rig, "t") | _NAMING
    rig.agent("hdfs, a file each", count, source, MEMORY_CHANNEL, _hdfs(rig, "%{name}"))
    rig.agent("spooldir", count, _spooldir(paths[0]), MEMORY_CHANNEL, _NULL)


def partitions(rig: Rig, count: int) -> None:
    """One topic, with ten keyed records for each partition."""
    lines = _keyed_lines(rig, count * 10)
    with rig.serving("creating"):
        rig.broker.create_topic("t", count)
    with rig.serving("writes"):
        for engine in _ENGINES:
            rig.tool(
                f"kt-produce, {engine}", f"produce --topic t --engine {engine} {_KEYED}", lines
            )
    _read_and_delete(rig, count * 20)


def topics(rig: Rig, count: int) -> None:
    """Topics of one partition, with one record each."""
    source = _taildir(_keyed_lines(rig, count)) | _NAMING
    with rig.serving("creating"):
        for number in range(count):
            rig.broker.create_topic(f"t{number}")
    with rig.serving("writes"):
        for engine in _ENGINES:
            sink = kafka_sink(rig.broker.bootstrap, "t%{name}", TUNED)
            sink = {**sink, "kafka.producer.kt.engine": engine}
            rig.agent(f"Kafka sink, {engine}", count, source, MEMORY_CHANNEL, sink)
    _read_and_delete(rig, count * 2)


def _read_and_delete(rig: Rig, lines: int) -> None:
    with rig.serving("reads"):
        rig.tool("kt-consume", f"consume --include t.* {_WHOLE}", lines=lines)
        rig.tool("kt-consume --group", f"consume --include t.* --group g {_WHOLE}", lines=lines)
    rig.tool("kt-groups --describe", "groups --describe --group g")
    rig.tool("kt-topics --describe", "topics --describe")
    rig.restart()
    with rig.serving("deleting"):
        rig.tool("kt-topics --delete", "topics --delete --topic t.*")


def _input(rig: Rig, name: str) -> Path:
    (rig.folder / "input").mkdir(exist_ok=True)
    return rig.folder / "input" / name


def _keyed_lines(rig: Rig, count: int) -> Path:
    path = _input(rig, "lines")
    path.write_text("".join(f"{number}:line\n" for number in range(count)))
    return path


def _taildir(beside: Path) -> dict[str, object]:
    return {"type": "TAILDIR", "filegroups": "all", "filegroups.all": f"{beside.parent}/.*"}


def _spooldir(beside: Path) -> dict[str, object]:
    return {"type": "spooldir", "spoolDir": beside.parent, "batchSize": 1000}


def _kafka_source(rig: Rig, topic: str) -> dict[str, object]:
    return {
        "type": "org.apache.flume.source.kafka.KafkaSource",
        "kafka.bootstrap.servers": rig.broker.bootstrap,
        "kafka.topics": topic,
        "kafka.consumer.group.id": "source",
        "kafka.consumer.auto.offset.reset": "earliest",
    }


def _hdfs(rig: Rig, prefix: str) -> Properties:
    return {
        "type": "hdfs",
        "hdfs.path": f"file://{rig.folder}/archive",
        "hdfs.filePrefix": f"events{prefix}",
        "hdfs.fileType": "DataStream",
        "hdfs.batchSize": 5000,
        "hdfs.rollCount": 0,
        "hdfs.rollSize": 0,
    }


Case = Callable[[Rig, int], None]
SMALLER_SIZES: dict[Case, int] = {records: 200_000, files: 1000, partitions: 300, topics: 300}
