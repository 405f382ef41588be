"""The work that both brokers are given."""

import itertools
import select
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from ktbench.bench import PARTITIONS
from ktbench.broker.protocol import Connection, batch_of, fetch_request, produce_request
from ktdev.errors import DevError

BULK_RECORDS = 9000  # Just under a megabyte, the most that a stock broker takes.
SYNCED_RECORDS = 10
SYNCED_CONNECTIONS = 8
IN_FLIGHT = 5  # The default of Kafka's producer.
_PARKING_S = 0.0003


def _batches_each(gigabytes: float) -> int:
    return max(1, round(gigabytes * 1e9 / PARTITIONS / len(batch_of(BULK_RECORDS).data)))


def _fill_partition(address: str, topic: str, partition: int, batches: int) -> None:
    request = produce_request(topic, partition, batch_of(BULK_RECORDS), acks=1)
    with Connection(address) as connection:
        for step in range(batches + IN_FLIGHT):
            answered = step - IN_FLIGHT
            if answered >= 0 and connection.receive_produce() != answered * BULK_RECORDS:
                raise DevError(f"batch {answered} of {topic}-{partition} got the wrong offset")
            if step < batches:
                connection.sendall(request)


def _read_partition(address: str, topic: str, partition: int, batches: int) -> None:
    offsets = {partition: 0}
    with Connection(address) as connection:
        while offsets[partition] < batches * BULK_RECORDS:
            connection.sendall(fetch_request(topic, offsets))
            connection.receive_fetch(offsets)


def bulk(address: str, topic: str, gigabytes: float, *, fetch: bool) -> float:
    """Fills a fresh topic or reads it back, a connection a partition. Returns the exact GB."""
    batches = _batches_each(gigabytes)
    work = _read_partition if fetch else _fill_partition
    with ThreadPoolExecutor(PARTITIONS) as threads:
        list(threads.map(lambda index: work(address, topic, index, batches), range(PARTITIONS)))
    return batches * PARTITIONS * len(batch_of(BULK_RECORDS).data) / 1e9


def _try_fetch(address: str, topic: str, offsets: dict[int, int]) -> bool:
    try:
        with Connection(address) as connection:
            connection.sendall(fetch_request(topic, offsets, wait_ms=0))
            connection.receive_fetch(offsets)
    except (OSError, DevError):
        return False
    return True


def leads(address: str, topic: str, partitions: int) -> bool:
    """Tells whether the broker serves every partition of a topic."""
    return _try_fetch(address, topic, dict.fromkeys(range(partitions), 0))


def serves_last_batches(address: str, topic: str, gigabytes: float) -> bool:
    """Tells whether the broker serves the end of each partition that `bulk` filled."""
    end = _batches_each(gigabytes) * BULK_RECORDS
    offsets = dict.fromkeys(range(PARTITIONS), end - BULK_RECORDS)
    return _try_fetch(address, topic, offsets) and set(offsets.values()) == {end}


def latencies(address: str, topic: str, count: int) -> Iterator[float]:
    """Yields the seconds from sending a record to a waiting consumer's having it."""
    request = produce_request(topic, 0, batch_of(1), acks=1)
    offsets = {0: 0}
    with Connection(address) as producer, Connection(address) as consumer:
        for _ in range(count):
            consumer.sendall(fetch_request(topic, offsets))
            time.sleep(_PARKING_S)
            started = time.perf_counter()
            producer.sendall(request)
            consumer.receive_fetch(offsets)
            yield time.perf_counter() - started
            if producer.receive_produce() + 1 != offsets[0]:
                raise DevError(f"the consumer of {topic} did not get the record just sent")


def synced_rate(address: str, topic: str, partitions: int, seconds: float) -> float:
    """Returns the acks=all requests answered a second, each to the next partition in turn."""
    batch = batch_of(SYNCED_RECORDS)
    requests = itertools.cycle([produce_request(topic, n, batch, -1) for n in range(partitions)])
    with ExitStack() as stack:
        connections = [stack.enter_context(Connection(address)) for _ in range(SYNCED_CONNECTIONS)]
        started, answered = time.perf_counter(), 0
        for connection in connections * IN_FLIGHT:
            connection.sendall(next(requests))
        while time.perf_counter() - started < seconds:
            for connection in select.select(connections, [], [], seconds)[0]:
                connection.receive_produce()
                connection.sendall(next(requests))
                answered += 1
        for connection in connections * IN_FLIGHT:
            connection.receive_produce()
            answered += 1
        return answered / (time.perf_counter() - started)
