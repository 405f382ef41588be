"""The configurations of the two agents.

    TAILDIR, spooldir ------> file ---> two avro sinks -+
    netcat, http, syslogtcp -> memory -> avro sink -----+      (edge)
                                                        v
    kt-produce -> topic "in" -> Kafka source       avro source (collector)
        each into: file -> hdfs; memory -> Kafka sink; Kafka channel -> Kafka sink, direct

Each generation changes one part, in turn, so that every part is reloaded while the others run.
"""

from dataclasses import dataclass, field
from pathlib import Path

from ktdev.ports import HOST, free_port
from soaking.ledger import MASK


@dataclass(frozen=True)
class Site:
    """Where the parts find each other."""

    folder: Path
    bootstrap: str
    netcat: int = field(default_factory=free_port)
    http: int = field(default_factory=free_port)
    syslog: int = field(default_factory=free_port)
    avro: int = field(default_factory=free_port)


def _part(prefix: str, properties: str) -> str:
    return "".join(f"a.{prefix}.{setting}\n" for setting in properties.split())


def _changes(generation: int, parts: int) -> list[int]:
    """Returns 100 or 101 for each part. One of them differs from the generation before."""
    return [100 + (generation + part) // parts % 2 for part in range(parts)]


def _masking(source: str) -> str:
    return f"a.sources.{source}.interceptors = time stream quiet mask\n" + _part(
        f"sources.{source}.interceptors",
        f"""time.type=timestamp
        stream.type=regex_extractor stream.regex=^([a-z]+)
        stream.serializers=s stream.serializers.s.name=stream
        quiet.type=regex_filter quiet.regex=^DEBUG quiet.excludeEvents=true
        mask.type=search_replace mask.searchPattern=pin=[0-9]+ mask.replaceString=pin={MASK}""",
    )


def _file_channel(folder: Path, capacity: int) -> str:
    return f"""type=file dataDirs={folder} checkpointDir={folder}-checkpoint maxFileSize=4000000
        capacity={capacity}000 minimumRequiredSpace=1048576"""


def edge(site: Site, generation: int) -> str:
    """Returns the first tier's configuration."""
    tail, spool, memory, disk, sink = _changes(generation, 5)
    root = site.folder
    sources = {
        "tail": f"""type=TAILDIR channels=disk batchSize={tail} positionFile={root}/positions.json
            filegroups=app filegroups.app={root}/logs/app.* idleTimeout=5000""",
        "spool": f"""type=spooldir channels=disk batchSize={spool} spoolDir={root}/spool
            deletePolicy=immediate""",
        "netcat": f"type=netcat channels=memory bind={HOST} port={site.netcat}",
        "http": f"type=http channels=memory bind={HOST} port={site.http}",
        "syslog": f"type=syslogtcp channels=memory host={HOST} port={site.syslog}",
    }
    avro = f"type=avro hostname={HOST} port={site.avro}"
    return "".join(
        [
            f"a.sources = {' '.join(sources)}\na.channels = memory disk\n",
            "a.sinks = one two three\na.sinkgroups = pair\na.sinkgroups.pair.sinks = one two\n",
            *(_part(f"sources.{name}", text) + _masking(name) for name, text in sources.items()),
            _part("channels.memory", f"type=memory capacity={memory}00 transactionCapacity=1000"),
            _part("channels.disk", _file_channel(root / "edge-channel", disk)),
            _part("sinkgroups.pair", "processor.type=load_balance"),
            _part("sinks.one", f"{avro} channel=disk"),
            _part("sinks.two", f"{avro} channel=disk reset-connection-interval=5"),
            _part("sinks.three", f"{avro} channel=memory batch-size={sink}"),
        ]
    )


def collector(site: Site, generation: int) -> str:
    """Returns the second tier's configuration."""
    source, memory, topic, hdfs, classic, direct = _changes(generation, 6)
    root, kafka = site.folder, "org.apache.flume"
    cluster = f"kafka.bootstrap.servers={site.bootstrap}"
    sink = f"""type={kafka}.sink.kafka.KafkaSink {cluster} kafka.producer.acks=all
        kafka.producer.compression.type=lz4"""
    parts = {
        "sources.avro": f"type=avro bind={HOST} port={site.avro}",
        "sources.kafka": f"""type={kafka}.source.kafka.KafkaSource {cluster} kafka.topics=in
            kafka.consumer.group.id=source kafka.consumer.auto.offset.reset=earliest
            setTopicHeader=false batchSize={source}""",
        "channels.memory": f"type=memory capacity={memory}00 transactionCapacity=1000",
        "channels.disk": _file_channel(root / "collector-channel", 100),
        "channels.topic": f"""type={kafka}.channel.kafka.KafkaChannel {cluster}
            kafka.topic=channel kafka.consumer.group.id=channel kafka.producer.retries={topic}""",
        "sinks.hdfs": f"""type=hdfs channel=disk hdfs.path=file://{root}/archive
            hdfs.filePrefix=%{{stream}}-%H%M hdfs.fileType=DataStream hdfs.batchSize={hdfs}
            hdfs.rollInterval=5 hdfs.rollSize=0 hdfs.rollCount=0""",
        "sinks.classic": f"{sink} channel=memory kafka.topic=librdkafka flumeBatchSize={classic}",
        "sinks.direct": f"""{sink} channel=topic kafka.topic=direct flumeBatchSize={direct}
            kafka.producer.kt.engine=direct""",
    }
    return "".join(
        [
            "a.sources = avro kafka\na.channels = memory disk topic\n",
            "a.sinks = hdfs classic direct\n",
            *(f"a.sources.{name}.channels = memory disk topic\n" for name in ("avro", "kafka")),
            *(_part(name, text) for name, text in parts.items()),
            _masking("kafka"),
        ]
    )
