"""SIGKILL under load: no line is missing, and only batches in flight are repeated.

KT_KILLS=50 sets the number of kills of each tier.
"""

import os
import random
import threading
import time
from collections import Counter
from contextlib import contextmanager

import pytest

from ktdev.ports import free_port
from support import wait_until
from support.agent import flow
from support.consuming import WHOLE_TOPIC, consume
from support.wire import Client

KILLS = int(os.environ.get("KT_KILLS", "5"))
BATCH = 50
BATCHES_IN_FLIGHT = 20
BURST = 2000
"""Lines written at once: many batches, so that a kill finds the agent busy."""


class Log:
    """Numbered lines, written as an application would for TAILDIR or for spooldir."""

    def __init__(self, folder, kind):
        self.folder = folder / "logs"
        self.folder.mkdir()
        self.kind = kind
        self.count = 0

    @property
    def source(self):
        if self.kind == "spooldir":
            own = {"spoolDir": self.folder, "pollDelay": 5, "deletePolicy": "immediate"}
        else:
            own = {"filegroups": "g", "filegroups.g": self.folder / r"app\.log.*"}
            own["positionFile"] = self.folder.parent / "positions.json"
            own |= {"backoffSleepIncrement": 5, "maxBackoffSleep": 5}
        return {"type": self.kind, "batchSize": BATCH} | own

    def write_burst(self):
        text = "".join(f"{self.count + n} {'x' * 40}\n" for n in range(BURST))
        self.count += BURST
        current = self.folder / (".draft" if self.kind == "spooldir" else "app.log")
        with current.open("a") as file:
            file.write(text)
        if self.kind == "spooldir" or self.count % (7 * BURST) == 0:
            current.rename(self.folder / f"app.log.{self.count}")

    @contextmanager
    def growing(self, delivered):
        """Keeps a backlog of a few bursts ahead of what `delivered()` counts."""
        done = threading.Event()

        def write():
            while not done.wait(0.002):
                if self.count < delivered() + 5 * BURST:
                    self.write_burst()

        writer = threading.Thread(target=write)
        writer.start()
        try:
            yield
        finally:
            done.set()
            writer.join()


class Destination:
    def __init__(self, broker, topic):
        self.broker = broker
        self.topic = broker.create_topic(topic)

    @property
    def sink(self):
        return {
            "type": "org.apache.flume.sink.kafka.KafkaSink",
            "kafka.bootstrap.servers": self.broker.bootstrap,
            "kafka.topic": self.topic,
            "flumeBatchSize": BATCH,
            "kt.maxEventsInFlight": 4 * BATCH,
        }

    def size(self):
        topics = [{"name": self.topic, "partitions": [{"partition_index": 0, "timestamp": -1}]}]
        with Client(self.broker.bootstrap) as client:
            answer = client.call("ListOffsets", 5, replica_id=-1, topics=topics)
        return answer["topics"][0]["partitions"][0]["offset"]

    def numbers(self):
        lines = consume(self.broker, self.topic, *WHOLE_TOPIC).lines
        assert {line.split(" ")[1] for line in lines} == {"x" * 40}
        return Counter(int(line.split(" ")[0]) for line in lines)


def file_channel(folder):
    return {
        "type": "file",
        "checkpointDir": folder / "checkpoint",
        "dataDirs": folder / "data",
        "transactionCapacity": 2 * BATCH,
        "minimumRequiredSpace": 1 << 20,
    }


def campaign(tiers, log, destination):
    moments = random.Random(1)
    with log.growing(destination.size):
        for tier in tiers * KILLS:
            before = destination.size()
            tier.wait_until(lambda before=before: destination.size() > before + BURST)
            time.sleep(moments.uniform(0, 0.02))  # Not a wait: it varies where the kill lands.
            tier.kill()
            tier.start()

    wait_until(lambda: destination.size() >= log.count)
    everything = set(range(log.count))
    wait_until(lambda: destination.numbers().keys() == everything, "every line")
    for tier in tiers:
        tier.stop()
    repeats = destination.numbers().total() - log.count
    print(f"{log.count} lines, {repeats} repeated after {KILLS * len(tiers)} kills")
    assert repeats <= KILLS * len(tiers) * BATCHES_IN_FLIGHT * BATCH


@pytest.mark.parametrize("kind", ["TAILDIR", "spooldir"])
def test_two_tiers_with_file_channels(agent, broker, topic, tmp_path, kind):
    log, destination, port = Log(tmp_path, kind), Destination(broker, topic), free_port()
    collector = flow(
        sources={"r1": {"type": "avro", "bind": "127.0.0.1", "port": port}},
        channels={"c1": file_channel(tmp_path / "collector")},
        sinks={"k1": destination.sink},
    )
    edge = flow(
        sources={"r1": log.source},
        channels={"c1": file_channel(tmp_path / "edge")},
        sinks={"k1": {"type": "avro", "hostname": "127.0.0.1", "port": port, "batch-size": BATCH}},
    )
    campaign([agent(collector), agent(edge)], log, destination)


@pytest.mark.parametrize("kind", ["TAILDIR", "spooldir"])
def test_one_tier_with_a_memory_channel(agent, broker, topic, tmp_path, kind):
    log, destination = Log(tmp_path, kind), Destination(broker, topic)
    only = flow(sources={"r1": log.source}, sinks={"k1": destination.sink})
    campaign([agent(only)], log, destination)
