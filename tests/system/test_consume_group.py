"""kt-consume in a group: whatever ends a run, the next one misses no record."""

import resource
import signal
import subprocess

import pytest

from support import wait_until
from support.consuming import (
    WHOLE_TOPIC,
    command,
    consume,
    each,
    filled,
    numbered,
    produce,
    wait_until_full,
)


def test_commits_exactly_what_it_printed(broker, topic, group):
    lines = filled(broker, topic, 3000, partitions=2)
    first = consume(broker, topic, "--group", group, "--from-beginning", "--max-messages", 1500)
    rest = consume(broker, topic, "--group", group, *WHOLE_TOPIC)
    assert len(first.lines) == 1500
    assert sorted(first.lines + rest.lines) == lines
    assert consume(broker, topic, "--group", group, *WHOLE_TOPIC).out == ""


def test_new_group_remembers_the_end_that_it_started_at(broker, topic, group):
    filled(broker, topic, 5)
    assert consume(broker, topic, "--group", group, "--until-end").out == ""
    produce(broker, topic, ["new"])
    assert consume(broker, topic, "--group", group, "--until-end").lines == ["new"]


def test_commits_nothing_without_auto_commit(broker, topic, group):
    lines = filled(broker, topic, 5)
    flags = ("--group", group, *WHOLE_TOPIC, "--command-property", "enable.auto.commit=false")
    assert consume(broker, topic, *flags).lines == lines
    assert consume(broker, topic, *flags).lines == lines


def test_output_that_fails_in_mid_record_loses_nothing(broker, topic, group):
    lines = filled(broker, topic, 5000)

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (101 * 1234 + 50,) * 2)

    flags = ("--group", group, *WHOLE_TOPIC)
    failed = consume(broker, topic, *flags, preexec_fn=limit_file_size, status=1)
    assert "File too large" in failed.err
    assert consume(broker, topic, *flags).lines == lines[1234:]


def test_interrupt_while_output_is_stuck_loses_nothing(broker, topic, group, spawn):
    lines = filled(broker, topic, 5000)
    flags = ("--group", group, *WHOLE_TOPIC)
    reader = spawn(*command(broker, topic, *flags), stdout=subprocess.PIPE)
    wait_until_full(reader.popen.stdout)
    assert "interrupted before the end" in reader.stop(signal.SIGINT, status=1).err
    whole = reader.popen.stdout.read().decode().split("\n")[:-1]
    assert whole + consume(broker, topic, *flags).lines == lines


def test_output_stalled_past_the_poll_interval_loses_nothing(broker, topic, group, spawn):
    lines = filled(broker, topic, 20_000)
    limits = each("--command-property", "session.timeout.ms=6000", "max.poll.interval.ms=6000")
    flags = ("--group", group, *WHOLE_TOPIC, *limits)
    stalled = spawn(*command(broker, topic, *flags), stdout=subprocess.PIPE)
    wait_until_full(stalled.popen.stdout)
    # This one gets the partition only once the first has been put out of the group.
    successor = consume(broker, topic, *flags)
    printed = stalled.popen.stdout.read().decode().split()
    assert "max.poll.interval.ms" in stalled.finish().err
    assert sorted({*printed, *successor.lines}) == lines


@pytest.mark.parametrize("strategy", ["range", "cooperative-sticky"])
def test_rebalances_neither_lose_nor_repeat(broker, topic, group, spawn, strategy):
    lines = filled(broker, topic, 100, partitions=2)
    settings = (f"partition.assignment.strategy={strategy}", "heartbeat.interval.ms=100")
    flags = ("--group", group, "--from-beginning", *each("--command-property", *settings))

    def send_more():
        for partition in range(2):
            more = numbered(100, start=len(lines))
            produce(broker, topic, more, partition=partition)
            lines.extend(more)

    first = spawn(*command(broker, topic, *flags))
    first.wait_for(lambda result: result.lines)
    second = spawn(*command(broker, topic, *flags))
    wait_until(lambda: send_more() or second.snapshot().lines)
    printed = first.stop(status=0).lines
    send_more()
    second.wait_for(lambda result: len(printed + result.lines) >= len(lines))
    assert sorted(printed + second.stop(status=0).lines) == lines
