"""kt-produce when its cluster stalls, dies or lacks replicas."""

import signal

import pytest

from support import wait_until
from support.produce import command, number_in, numbered_lines, produce, repeated, values


def _start(cluster, spawn, topic, *flags):
    """Returns a kt-produce whose first ten lines have arrived."""
    process = spawn(*command(cluster, cluster.create_topic(topic), *flags))
    process.write(numbered_lines(10))
    wait_until(lambda: len(values(cluster, topic)) == 10)
    return process


@pytest.mark.usefixtures("engine")
def test_an_outage_is_reported_and_loses_nothing(own_kafka, spawn, tmp_path):
    cluster = own_kafka()
    short = repeated(
        "--command-property", {"delivery.timeout.ms": 6000, "request.timeout.ms": 5000}
    )
    patient = _start(cluster, spawn, "patient")
    interrupted = _start(cluster, spawn, "interrupted")
    expiring = _start(cluster, spawn, "expiring", *short, "--failed", tmp_path / "failed")
    rest = numbered_lines(5, start=11)

    cluster.brokers[1].send(signal.SIGSTOP)
    interrupted.write(rest)
    interrupted.wait_for(lambda result: "Retrying for up to 120 s" in result.err, timeout=30)
    result = interrupted.stop(signal.SIGINT, status=1)
    assert "5 records failed (5 may have been written), 10 acknowledged" in result.err
    assert number_in(result, "resume from line N") == 11

    cluster.kill_broker(1)
    patient.write(rest)
    expiring.write(rest)
    patient.wait_for(lambda result: cluster.bootstrap in result.err, timeout=30)
    result = expiring.wait_for(lambda result: result.status is not None).expect(1)
    assert "5 records failed, 10 acknowledged" in result.err
    assert number_in(result, "then resume from line N") == 16

    cluster.start_brokers(1)
    patient.wait_for(lambda result: "answering again" in result.err)
    patient.finish()
    produce(cluster, "expiring", "--max-block-ms", "60000", tmp_path / "failed")
    assert values(cluster, "patient") == values(cluster, "expiring") == numbered_lines(15).split()


@pytest.mark.usefixtures("engine")
def test_a_stall_for_lack_of_replicas_names_the_isr(trio, topic, spawn):
    trio.create_topic(topic, assignment=[[1, 3], [1, 2]], config={"min.insync.replicas": 2})
    trio.kill_broker(2)
    wait_until(lambda: trio.metadata().topics[topic][1].isr == [1], "the ISR to shrink")
    process = spawn(*command(trio, topic, "--partition", "1"))
    process.write("a\n")
    process.wait_for(lambda result: "Retrying for up to 120 s" in result.err, timeout=30)
    result = process.stop(signal.SIGINT, status=1)
    assert f"partition {topic}-1 has too few in-sync replicas" in result.err
    assert "ISR is [1] of replicas [1,2], but min.insync.replicas=2" in result.err
    assert number_in(result, "resume from line N") == 1
