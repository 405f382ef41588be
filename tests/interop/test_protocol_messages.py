"""Every message at every version, against the schemas and the classes of Kafka's Java client."""

import json
import uuid
from dataclasses import dataclass
from random import Random

import pytest

from support.commands import run
from support.kafka import java_command
from support.schemas import Schema
from support.wire import frame

SAMPLES_EACH = 20


@dataclass
class Sample:
    title: str
    schema: Schema
    values: dict
    frame: bytes
    line: str


def make_sample(api, key, version, direction, seed):
    title = f"{api} v{version} {direction}, seed {seed}"
    schema = Schema(api + direction.title(), version)
    values = schema.sample(Random(title))
    if direction == "request":
        data = frame(api, version, values, client_id="tést" if seed else None)[4:]
    else:
        header_tags = b"\0" if schema.flexible and api != "ApiVersions" else b""
        data = bytes(4) + header_tags + schema.encode(values)
    return Sample(title, schema, values, data, f"{direction} {key} {version} {data.hex()}\n")


@pytest.fixture(scope="module")
def samples():
    return [
        make_sample(api, key, version, direction, seed)
        for api, key, first, last in map(str.split, run("rewrite_messages", "apis").lines)
        for version in range(int(first), int(last) + 1)
        for direction in ("request", "response")
        for seed in range(SAMPLES_EACH)
    ]


@pytest.fixture(scope="module")
def ours(samples):
    """For each sample, what we read and what we wrote."""
    lines = run("rewrite_messages", input="".join(sample.line for sample in samples)).lines
    return [[json.loads(word) for word in line.split(" ")] for line in lines]


@pytest.mark.parametrize("release", [3, 4])
def test_java_writes_the_same_bytes(samples, ours, release):
    pairs = [pair for pair in zip(samples, ours, strict=True) if pair[0].schema.release >= release]
    lines = "".join(sample.line for sample, _ in pairs)
    java = run(*java_command("RewriteMessages", release), input=lines).lines
    assert len(java) > 200 * SAMPLES_EACH
    for (sample, (_, written)), expected in zip(pairs, java, strict=True):
        assert expected == sample.frame.hex(), sample.title
        assert written == f"{len(sample.frame):08x}{expected}", sample.title


def check_value(read, sent, defaults, path, title):
    if isinstance(sent, dict):
        assert sent.keys() <= read.keys(), (title, path)
        for name in read:
            inner = (*path, name)
            if name in sent or inner in defaults:
                check_value(read[name], sent.get(name, defaults[inner]), defaults, inner, title)
    elif isinstance(sent, list):
        for read_item, sent_item in zip(read, sent, strict=True):
            check_value(read_item, sent_item, defaults, path, title)
    elif isinstance(sent, uuid.UUID):
        assert read == sent.hex, (title, path)
    elif isinstance(sent, str | bytes):
        assert read == (sent.encode() if isinstance(sent, str) else sent).hex(), (title, path)
    else:
        assert read == sent, (title, path)


def test_members_hold_what_was_sent_or_kafkas_default(samples, ours):
    for sample, (read, _) in zip(samples, ours, strict=True):
        check_value(read, sample.values, sample.schema.defaults(), (), sample.title)
