"""When the direct engine sends, waits and hangs up."""

import os
from pathlib import Path

from support import wait_until
from support.produce import values
from support.records import Record, as_input, driver, reports_of, send

DIRECT = {"kt.engine": "direct"}


def test_a_full_buffer_ends_the_linger(kt_broker, topic):
    kt_broker.create_topic(topic, 4)
    settings = {"linger.ms": 600_000, "buffer.memory": 20_000, "max.block.ms": 20_000}
    records = [Record(topic, b"%d" % number, b"x" * 1000) for number in range(200)]
    reports = send(kt_broker, records, DIRECT | settings)
    assert {report.status for report in reports} == {"KT_OK"}
    assert len(values(kt_broker, topic)) == len(records)


def sockets_of(pid):
    targets = (os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir())
    return {target for target in targets if "socket:" in target}


def test_an_idle_connection_is_closed_and_dialled_again(kt_broker, topic, spawn):
    kt_broker.create_topic(topic)
    producer = spawn(*driver(kt_broker, DIRECT | {"connections.max.idle.ms": 50}))
    producer.write(as_input([Record(topic, value=b"before")]))
    producer.wait_for(lambda so_far: so_far.lines)
    wait_until(lambda: len(sockets_of(producer.popen.pid)) <= 1)  # the one for metadata may stay
    result = producer.finish(input=as_input([Record(topic, value=b"after")]))
    assert [report.offset for report in reports_of(result, 2)] == [0, 1]


def test_a_quota_is_obeyed_and_named(kafka4, topic):
    """The first request earns a pause of minutes, so what follows expires without being sent."""
    kafka4.create_topic(topic)
    client = ["--entity-type", "clients", "--entity-name", topic]
    kafka4.tool("configs", "--alter", *client, "--add-config", "producer_byte_rate=1000")
    settings = {
        "client.id": topic,
        "batch.size": 0,
        "max.in.flight.requests.per.connection": 1,
        "request.timeout.ms": 3000,
        "delivery.timeout.ms": 4000,
    }
    records = [Record(topic, value=b"x" * 200_000)] * 3
    reports = send(kafka4, records, DIRECT | settings)
    written = [report for report in reports if report.status == "KT_OK"]
    last = reports[-1]
    assert (last.status, last.outcome) == ("KT_ETIMEOUT", "NOT_WRITTEN")
    assert "is throttling this client" in last.message
    assert len(values(kafka4, topic)) == len(written) > 0
