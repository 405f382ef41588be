"""Has a release's own commands write a folder for tests/samples; see docs/compatibility.md."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from support import avro, free_port, samples, wait_until
from support.agent import Agent
from support.batches import CODECS, batch, parse_records
from support.broker import KtBroker
from support.events import put
from support.groups import Group
from support.partition import sequenced
from support.samples import FUTURE_MS
from support.wire import Client


def start_in_the_future(broker):
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    clock = ["FAKETIME=@2100-01-01 00:00:00", "FAKETIME_DONT_FAKE_MONOTONIC=1", "TZ=UTC"]
    broker.start(["env", f"LD_PRELOAD={library}", *clock])


def produce(client, topic, records, partition=0, **header):
    data = batch(records, timestamp=FUTURE_MS, **header)
    assert client.produce(topic, data, partition)["error_code"] == 0


def produce_orders(client, first, producer):
    records = [samples.order(first), samples.order(first + 1)]
    codec = CODECS[first // 2 % len(CODECS)]
    produce(client, "orders", records, codec=codec, **sequenced(first, producer))


def delete_before(client, topic, offset):
    topics = [{"name": topic, "partitions": [{"offset": offset}]}]
    client.call("DeleteRecords", 2, topics=topics)


def fill_topics(broker, client):
    """Returns the id of the producer."""
    for name, (partitions, config) in samples.TOPICS.items():
        broker.create_topic(name, partitions, config=config)
    producer = client.call("InitProducerId", 4, transactional_id=None)["producer_id"]
    for first in range(0, 10, 2):
        produce_orders(client, first, producer)
    delete_before(client, "orders", 1)
    produce(client, "orders", ["alone"], 1)
    produce(client, "emptied", ["gone", "gone too"], **sequenced(0, producer))
    delete_before(client, "emptied", 2)
    for key, value in samples.PRICES:
        produce(client, "prices", [{"key": key, "value": value}])
    wait_until(
        lambda: parse_records(client.fetch("prices")["records"])[0]["offset"] == 2, "compaction"
    )
    produce(client, broker.create_topic("dropped"), ["gone"])
    client.call("DeleteTopics", 5, topic_names=["dropped"])
    wait_until(lambda: not list(broker.data.glob("*-delete")), "its folder to go")
    return producer


def fill_groups(broker):
    """Returns the id of the member."""
    with Group(broker.bootstrap, "billing", "orders") as group:
        assert group.commit(4, metadata="note") == group.commit(1, 1) == group.commit(0, 2) == 0
        assert group.delete_offset(2) == 0
    with Group(broker.bootstrap, "disbanded", "orders") as group:
        assert group.commit(1) == group.delete() == 0
    with Group(broker.bootstrap, "live", "prices") as group:
        member = group.start("reader", instance="one", session_timeout_ms=1_800_000)
        assert member.commit(3) == 0
        return member.id


def keep(broker, folder):
    # The spare is 128 KiB of zeros that only reserve disk space.
    shutil.copytree(broker.data, folder, ignore=shutil.ignore_patterns("*.spare"))


def write_broker(out):
    with tempfile.TemporaryDirectory() as scratch:
        broker = KtBroker(Path(scratch), {"log.cleaner.backoff.ms": 100})
        try:
            start_in_the_future(broker)
            with Client(broker.bootstrap) as client:
                ids = {"producer": fill_topics(broker, client), "member": fill_groups(broker)}
                metadata = client.call("Metadata", 12, topics=None)
            ids["cluster"] = metadata["cluster_id"]
            ids["topics"] = {topic["name"]: str(topic["topic_id"]) for topic in metadata["topics"]}
            (out / "ids.json").write_text(json.dumps(ids, indent=2) + "\n")
            broker.stop()
            keep(broker, out / "stopped")

            start_in_the_future(broker)
            with Group(broker.bootstrap, "billing", "orders") as group:
                produce_orders(group.client, 10, ids["producer"])
                assert group.commit(11, metadata="note") == 0
            broker.kill()
            keep(broker, out / "killed")
        finally:
            broker.stop()


def append(path, data):
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


def write_taildir(out):
    """A kill leaves the tally two lines ahead of the position file."""
    log, tally = out / "logs/app.log", out / "positions.json.kt"
    append(log, b"one\ntwo\n")
    with Agent(out, samples.TAILDIR_FLOW) as agent:
        agent.start().wait_until(lambda: len(agent.logged) == 2)
        agent.stop()
        agent.start()
        append(log, b"three\nfour\n")
        agent.wait_until(lambda: log.stat().st_size.to_bytes(8, "big") in tally.read_bytes())
        agent.kill()
    append(log, b"five\n")


def write_spooldir(out):
    """One file is done. A bad byte, mended afterwards, holds the other up after two lines."""
    begun = out / "spool/begun.txt"
    append(out / "spool/done.txt", b"done\n")
    append(begun, b"one\ntwo\n\xff\n")
    with Agent(out, samples.SPOOLDIR_FLOW) as agent:
        agent.start().wait_until(lambda: len(agent.logged) == 3)
        agent.stop()
    begun.write_bytes(b"one\ntwo\nthree\n")


def write_hdfs_journal(out):
    """One file is finished. The other has two committed events, and then a torn one."""
    port = free_port()
    with Agent(out, samples.hdfs_flow(avro.source(port))) as agent:
        agent.start()
        (journal,) = wait_until(lambda: list(out.glob("journal/*")), "the journal")
        put(port, ["one", "two", "three"])
        agent.wait_until(lambda: list(out.glob("out/*.txt")))
        put(port, ["four", "five"])
        agent.wait_until(lambda: b"\x0010\x00" in journal.read_bytes())  # the committed size
        agent.kill()
    (unfinished,) = out.glob("out/*.tmp")
    append(unfinished, b"tor")


WRITERS = {
    "broker": write_broker,
    "taildir": write_taildir,
    "spooldir": write_spooldir,
    "hdfs-journal": write_hdfs_journal,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=WRITERS)
    parser.add_argument("folder", type=Path, help="must not exist")
    arguments = parser.parse_args()
    out = arguments.folder.resolve()
    out.mkdir()
    WRITERS[arguments.format](out)
    for conf in out.glob("*.conf"):
        conf.unlink()


if __name__ == "__main__":
    main()
