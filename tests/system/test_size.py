"""kt-size's arithmetic, units and keys. Its measuring is in test_size_trial.py."""

import json
import os
from collections import Counter

import pytest

from support import free_port, run

RATES = "--producer-rate 100MB/s --consumer-rate 50MB/s"


def size(flags, *more, env=None, **options):
    nowhere = {"KT_BOOTSTRAP_SERVER": f"127.0.0.1:{free_port()}", "LC_ALL": "C"}
    return run("kt-size", *flags.split(), *more, env=nowhere | (env or {}), **options)


def found(flags, *more, **options):
    return json.loads(size(flags, *more, "--json", **options).out)


def notes(findings):
    return {note["code"] for note in findings["notes"]}


def test_the_text_shows_every_step():
    flags = f"--target 1000MB/s {RATES} --consumers 26 --brokers 6 --retention 7d --backlog 1TB"
    assert size(flags).out == (
        """\
Use 30 partitions for 1 GB/s. The minimum is 20.

One partition
  Producer (Tp)   100 MB/s, as given
  Consumer (Tc)   50 MB/s, as given
  Limiting side   the consumer

Partitions
  Formula         ceil(target / min(Tp, Tc))
  Minimum         20 = ceil(1 GB/s / 50 MB/s)
  With headroom   25 = ceil(20 + 25%)
  For consumers   26, so that each of 26 has one
  Spread evenly   30, so that each of 6 brokers leads 5
  Recommended     30, good for 1.5 GB/s

Disk and network, before compression
  Disk in all     1.814 PB = 1 GB/s x 7 d x 3 replicas
  Each replica    20.16 TB
  Each broker     302.4 TB of disk
                  500 MB/s in and 500 MB/s out, with replication and one consumer group

Catching up, with a consumer for each partition
  Backlog         1 TB
  Spare           500 MB/s = 30 x 50 MB/s - 1 GB/s
  Time            33 min 20 s

Notes
  - 30 is above the usual 3 to 10 partitions. Each costs open files, client
    memory and failover time, and a topic's count can never be lowered.
"""
    )


@pytest.mark.parametrize(
    ("flags", "minimum", "recommended", "side"),
    [
        (f"--target 1000MB/s {RATES}", 20, 25, "consumer"),
        (f"--target 1000000001B/s {RATES} --headroom 0", 21, 21, "consumer"),
        (f"--target 1kB/s {RATES} --brokers 4", 1, 4, "consumer"),
        (f"--target 500k/s {RATES} --record-size 1kB --consumers 4", 10, 13, "consumer"),
        ("--target 2.1/s --producer-rate 0.7/s --consumer-rate 1/s --headroom 0", 3, 3, "producer"),
        ("--target 50k/s --producer-rate 1M/s --processing-time 250us", 13, 16, "consumer"),
    ],
)
def test_counts(flags, minimum, recommended, side):
    findings = found(flags)
    assert findings["minimum_partitions"] == minimum
    assert findings["recommended_partitions"] == recommended
    assert findings["limiting_side"] == side
    assert ("below_usual_range" in notes(findings)) == (recommended < 3)
    assert ("above_usual_range" in notes(findings)) == (recommended > 10)


@pytest.mark.parametrize(
    ("rate", "bytes_per_second"),
    [
        ("1.5 MiB/s", 1572864),
        ("200mb/s", 200e6),
        ("800Mbit/s", 100e6),
        ("8.64TB/day", 100e6),
        ("6M records/min", 10e6),
        ("5 msgs/sec", 500),
    ],
)
def test_units(rate, bytes_per_second):
    target = found(f"{RATES} --record-size 100 --target", rate)["target"]
    assert target["bytes_per_second"] == pytest.approx(bytes_per_second)
    assert target["records_per_second"] == pytest.approx(bytes_per_second / 100)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target 200MB", "--target: '200MB' is not a rate"),
        ("--target 200Mb/s", "bytes or bits; write MB or Mbit"),
        ("--target 1,500MB/s", "comma"),
        ("--target 0MB/s", "above zero"),
        ("--target 1PB/s", "over 1000000 partitions"),
        ("--target 5k/s", "--producer-rate needs --record-size"),
        ("--target 1MB/s --backlog 5M", "--backlog needs --record-size"),
        ("--target 1MB/s --retention 7", "--retention: "),
        ("--target 1MB/s --processing-time 1ms", "not both"),
        ("--target 1MB/s --brokers 2 --replication-factor 3", "above --brokers"),
        ("--target 1MB/s --codec lz4", "are for measuring"),
    ],
)
def test_wrong_flags_are_named(flags, message):
    result = size(f"{flags} {RATES}", status=2)
    assert message in result.err
    assert not result.out


def test_a_backlog_that_is_never_cleared_or_outlives_retention():
    findings = found(f"--target 100MB/s {RATES} --headroom 0 --backlog 1TB --retention 1h")
    assert findings["backlog"]["catch_up_seconds"] is None
    assert findings["retention"]["disk_bytes"] == 100e6 * 3600 * 3
    assert findings["retention"]["broker_disk_bytes"] is None
    assert "backlog_beyond_retention" in notes(findings)


def test_keys_land_and_move_as_they_do_on_a_broker(broker, topic):
    cluster = ("--bootstrap-server", broker.bootstrap)
    lines = "".join(f"user-{n * n % 211}\tx\n" for n in range(600))

    def placed(partitions):
        named = ("--topic", f"{topic}-{partitions}")
        run("kt-topics", *cluster, *named, "--create", "--partitions", str(partitions))
        run("kt-produce", *cluster, *named, "--property", "parse.key=true", input=lines)
        fields = ("--property", "print.key=true", "--property", "print.partition=true")
        everything = ("--from-beginning", "--max-messages", "600")
        rows = run("kt-consume", *cluster, *named, *fields, *everything).out.splitlines()
        return [(row.split("\t")[1], int(row.split("\t")[0].split(":")[1])) for row in rows]

    today, grown = dict(placed(3)), placed(5)
    flags = f"--target 200MB/s {RATES} --topic {topic}-3 --keys - --key-separator"
    findings = found(flags, "\t", *cluster, input=lines)
    assert (findings["current_partitions"], findings["brokers"]) == (3, 1)
    keys, counts = findings["keys"], Counter(partition for _, partition in grown)
    assert keys["records_by_partition"] == [counts[partition] for partition in range(5)]
    assert keys["skew"] == pytest.approx(max(counts.values()) / 120)
    moved = [key for key, partition in grown if today[key] != partition]
    assert keys["moved_key_share"] == pytest.approx(len(set(moved)) / len(today))
    assert keys["moved_record_share"] == pytest.approx(len(moved) / 600)

    missing = size(f"--target 1MB/s {RATES} --topic size-absent", *cluster, status=1)
    assert "topic 'size-absent' does not exist" in missing.err


def test_a_consumer_is_never_taken_to_outrun_its_partition(broker):
    flags = "--target 1MB/s --consumer-rate 1PB/s --repeats 1 --duration 1s --max-bytes 10MB"
    findings = found(flags, "--bootstrap-server", broker.bootstrap)
    consumer = findings["consumer"]
    assert consumer["source"] == "measured"
    assert consumer["rate"] == pytest.approx(consumer["measured"]["median"])
    assert "consumer_rate_above_measured" in notes(findings)


def test_a_hot_key_is_charted_and_named_harmlessly():
    sample = "".join(f"k{n}\n\x1b[2Jbig\n" for n in range(500))
    flags = f"--target 200MB/s {RATES} --keys -"
    text = size(flags, input=sample).out
    assert "Key '\\x1b[2Jbig' alone would bring 100 MB/s" in text
    bars = sorted(line.count("#") for line in text.splitlines() if "#" in line)
    assert len(bars) == 5
    assert bars[-2] < 10 < bars[-1] == 40
    assert "\u2588" * 40 in size(flags, input=sample, env={"LC_ALL": "C.UTF-8"}).out
    assert "The busiest 32 of 100" in size(f"{flags} --consumers 100", input=sample).out


def test_keys_are_read_however_the_file_was_saved():
    flags = f"--target 200MB/s {RATES} --keys -"
    text = "zoë\nbob\nzoë\n"
    expected = found(flags, input=text)
    assert (expected["keys"]["records"], expected["keys"]["distinct"]) == (3, 2)
    assert notes(expected) == {"small_key_sample"}
    for saved in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace("\n", "\n\n").rstrip(),
    ):
        assert found(flags, input=saved) == expected
    for odd in ('"zoë"', "zoë ", "zoë,7"):
        assert "line 2 has padding, quotes" in size(flags, input=f"bob\n{odd}\n").err


def test_an_unusable_keys_file_fails_before_any_measuring(tmp_path):
    (tmp_path / "long").write_text("a\n" + "b" * (2 << 20))
    (tmp_path / "plain").write_text("a:1\nb\n")
    for flags, message in [
        ("absent", "No such file"),
        (os.devnull, "no keys"),
        ("long", "line 2: longer than 1 MiB"),
        ("plain --key-separator :", "line 2: no key separator ':'"),
    ]:
        assert message in size(f"--target 1MB/s --keys {flags}", cwd=tmp_path, status=1).err
