"""libkt on three brokers, of which some are killed."""

from support import unique_name, wait_until
from support.records import Record, java_read, send

DURABLE = {"min.insync.replicas": 2}
IMPATIENT = {"delivery.timeout.ms": 4000, "request.timeout.ms": 3000}


def values(stored):
    return {place: record.value for place, record in stored.items()}


def check_only_acks_all_fails(cluster, topic):
    def send_with(acks):
        record = Record(topic, value=acks.encode())
        (report,) = send(cluster, [record], {**IMPATIENT, "acks": acks})
        return report

    refused = send_with("all")
    assert (refused.status, refused.offset) == ("KT_EREPLICAS", -1)
    assert "ISR is [1] of replicas [1,2,3], but min.insync.replicas=2" in refused.message
    assert send_with("1")[1:] == ("KT_OK", "WRITTEN", 0, 0, "")
    assert send_with("0")[1:] == ("KT_OK", "MAYBE_WRITTEN", 0, -1, "")


def check_turns_skip_partition_1(cluster, topic):
    for partitioner, key in (("classic", None), ("round-robin", b"ignored")):
        reports = send(cluster, [Record(topic, key)] * 60, {"partitioner.class": partitioner})
        assert {report.status for report in reports} == {"KT_OK"}
        assert [report.partition for report in reports] in ([0, 2] * 30, [2, 0] * 30)


def check_keys_stay_on_partition_1(cluster, keyed, homes):
    reports = send(cluster, keyed, IMPATIENT)
    assert [report.partition for report in reports] == homes
    assert {(report.partition, report.status, report.outcome) for report in reports} == {
        (0, "KT_OK", "WRITTEN"),
        (1, "KT_EREPLICAS", "NOT_WRITTEN"),
        (2, "KT_OK", "WRITTEN"),
    }
    assert all("has no leader" in report.message for report in reports if report.partition == 1)


def test_two_brokers_down(trio):
    """One outage serves all the checks, because starting brokers again is slow."""
    durable = trio.create_topic(unique_name("durable"), assignment=[[1, 2, 3]], config=DURABLE)
    fragile = trio.create_topic(unique_name("fragile"), assignment=[[1], [2], [1]])
    keyed = [Record(fragile, b"key-%d" % n) for n in range(60)]
    homes = [report.partition for report in send(trio, keyed)]

    trio.kill_broker(2)
    trio.kill_broker(3)
    wait_until(lambda: trio.metadata().topics[durable][0].isr == [1], "the ISR to shrink")
    wait_until(lambda: trio.metadata().topics[fragile][1].leader == -1, "the leader to go")

    check_only_acks_all_fails(trio, durable)
    check_turns_skip_partition_1(trio, fragile)
    check_keys_stay_on_partition_1(trio, keyed, homes)

    # What acks=1 and acks=0 wrote cannot be read until the ISR is back at its minimum.
    assert java_read(trio, durable) == {}
    trio.start_brokers(2)
    wait_until(lambda: 2 in trio.metadata().topics[durable][0].isr, "the ISR to grow")
    assert list(values(java_read(trio, durable)).values()) == [b"1", b"0"]
