"""Logs with known offsets and timestamps, for the commands that look them up."""

import time

from ktdev.wait import wait_until
from support.batches import batch
from support.partition import outcome
from support.wire import Client

MINUTE_MS = 60_000
# Recent enough that retention leaves the records alone.
START_MS = (int(time.time()) - 3600) * 1000


def at(minutes):
    """Returns the timestamp so many minutes after START_MS."""
    return START_MS + minutes * MINUTE_MS


def write(address, topic, partition, minutes):
    """Appends a record stamped `at` each of `minutes`. `address` is the leader's."""
    records = batch([{"value": "x", "timestamp": at(minute)} for minute in minutes])
    topics = [{"name": topic, "partition_data": [{"index": partition, "records": records}]}]
    with Client(address) as client:

        def accepted():
            client.send("Produce", 9, acks=-1, timeout_ms=30_000, topic_data=topics)
            return outcome(client)[0] == 0

        wait_until(accepted, "the leader to take the records")


def fill(broker, topic, partitions=3):
    """Creates a topic with offsets 2 to 9 in partition 0, 0 to 3 in partition 1, and no others.

    Partition 0 has a record a minute. In partition 1 the newest record is at offset 1.
    """
    broker.create_topic(topic, partitions=partitions)
    write(broker.bootstrap, topic, 0, range(10))
    write(broker.bootstrap, topic, 1, [0, 4, 1, 2])
    doomed = [{"name": topic, "partitions": [{"partition_index": 0, "offset": 2}]}]
    with Client(broker.bootstrap) as client:
        response = client.call("DeleteRecords", 2, topics=doomed, timeout_ms=30_000)
    assert response["topics"][0]["partitions"][0]["low_watermark"] == 2
    return topic
