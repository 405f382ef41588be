"""Reads metadata, creates and deletes topics, in milliseconds and without the code under test."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ktdev.errors import DevError
from ktdev.wire import Reader, array, call, int32, string

_LIST_OFFSETS = 2
_METADATA = 3
_CREATE_TOPICS = 19
_DELETE_TOPICS = 20
_TIMEOUT_S = 60


@dataclass(frozen=True)
class Partition:
    """Where a partition lives; `leader` is -1 when it has none."""

    index: int
    leader: int
    replicas: list[int]
    isr: list[int]


@dataclass(frozen=True)
class Metadata:
    """A broker's view: live brokers' addresses by id, and each topic's partitions in order."""

    brokers: dict[int, str]
    controller: int
    topics: dict[str, list[Partition]]


def _read_broker(reply: Reader) -> tuple[int, str]:
    node, host, port, _rack = reply.integer(), reply.string(), reply.integer(), reply.string()
    return node, f"{host}:{port}"


def _read_partition(reply: Reader) -> Partition:
    _error, index, leader = reply.integer(2), reply.integer(), reply.integer()
    return Partition(index, leader, reply.array(Reader.integer), reply.array(Reader.integer))


def _read_topic(reply: Reader) -> tuple[str, list[Partition]]:
    _error, name, _internal = reply.integer(2), reply.string(), reply.integer(1)
    return name, sorted(reply.array(_read_partition), key=lambda partition: partition.index)


def fetch_metadata(address: str, timeout: float = 10) -> Metadata:
    """Asks one broker about every topic; raises OSError if it does not answer."""
    all_topics, no_auto_creation = int32(-1), b"\0"
    reply = call(address, _METADATA, 4, all_topics + no_auto_creation, timeout)
    _throttle, brokers = reply.integer(), reply.array(_read_broker)
    _cluster, controller = reply.string(), reply.integer()
    return Metadata(dict(brokers), controller, dict(reply.array(_read_topic)))


def _list_ends(leader: str, topic: str, indexes: Iterable[int]) -> list[tuple[int, int, int, int]]:
    consumer, latest = int32(-1), -1
    queries = array(struct.pack(">iq", index, latest) for index in indexes)
    reply = call(leader, _LIST_OFFSETS, 1, consumer + array([string(topic) + queries]), _TIMEOUT_S)
    _count, _name = reply.integer(), reply.string()
    return sorted(reply.array(_read_offset))


def serves(leader: str, topic: str, indexes: Iterable[int]) -> bool:
    """Tells whether a broker has taken up these partitions, which follows their metadata."""
    return not any(error for _index, error, _time, _offset in _list_ends(leader, topic, indexes))


def end_offsets(leader: str, topic: str, partitions: int) -> list[int]:
    """Asks the broker that leads all of a topic's partitions where each ends."""
    offsets = []
    for index, error, _time, offset in _list_ends(leader, topic, range(partitions)):
        if error:
            raise DevError(f"cannot find the end of {topic}-{index}: error {error}")
        offsets.append(offset)
    return offsets


def _read_offset(reply: Reader) -> tuple[int, int, int, int]:
    return reply.integer(), reply.integer(2), reply.integer(8), reply.integer(8)


def create_topic(
    controller: str,
    name: str,
    shape: tuple[int, int] | list[Sequence[int]],
    config: Mapping[str, object],
) -> None:
    """Creates a topic. `shape` is (partitions, replicas), or each partition's broker ids."""
    counts, assignment = (shape, []) if isinstance(shape, tuple) else ((-1, -1), shape)
    topic = (
        string(name)
        + struct.pack(">ih", *counts)
        + array(int32(index) + array(map(int32, nodes)) for index, nodes in enumerate(assignment))
        + array(string(key) + string(str(value)) for key, value in config.items())
    )
    body = array([topic]) + struct.pack(">i?", _TIMEOUT_S * 1000, False)
    reply = call(controller, _CREATE_TOPICS, 3, body, _TIMEOUT_S + 5)
    _throttle, _count, _name = reply.integer(), reply.integer(), reply.string()
    if error := reply.integer(2):
        raise DevError(f"cannot create topic {name}: error {error}: {reply.string()}")


def delete_topic(controller: str, name: str) -> None:
    """Deletes a topic; its files go some time later."""
    body = array([string(name)]) + int32(_TIMEOUT_S * 1000)
    reply = call(controller, _DELETE_TOPICS, 3, body, _TIMEOUT_S + 5)
    _throttle, _count, _name = reply.integer(), reply.integer(), reply.string()
    if error := reply.integer(2):
        raise DevError(f"cannot delete topic {name}: error {error}")
