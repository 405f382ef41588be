"""What kt-broker acknowledges is on its disk, and a bad disk loses none of it."""

from contextlib import ExitStack

import pytest

from ktdev.errors import DevError
from support import run, wait_until
from support.bad_disk import BadDiskBroker
from support.partition import Partition, outcome, sequenced

STORAGE_ERROR = 56
OUT_OF_ORDER = 45
UNKNOWN_TOPIC = 3


@pytest.fixture
def start(tmp_path):
    """Starts a broker with a controlled disk, and returns a partition on it."""
    with ExitStack() as stack:
        yield lambda settings=None, config=None: Partition(
            stack.enter_context(BadDiskBroker(tmp_path, settings)), "t", config
        )


def test_only_acks_all_waits_for_the_sync(start):
    log = start()
    with log.connect() as first, log.connect() as retry:
        with log.broker.syncs_held():
            log.send(first, ["a"], **sequenced(0))
            wait_until(lambda: log.broker.syncs == 1)
            log.send(retry, ["a"], **sequenced(0))
            assert log.write(["b"], acks=1) == (0, 1)
            assert log.values() == {0: b"a", 1: b"b"}
            assert not first.has_response()
            assert not retry.has_response()
        assert outcome(first) == outcome(retry) == (0, 0)


def test_the_writes_that_arrive_during_a_sync_share_the_next(start):
    log = start()
    with ExitStack() as stack:
        clients = [stack.enter_context(log.connect()) for _ in range(5)]
        with log.broker.syncs_held():
            log.send(clients[0], ["first"])
            wait_until(lambda: log.broker.syncs == 1)
            for client in clients * 10:
                log.send(client, ["later"])
            wait_until(lambda: log.end == 51)
        answers = [outcome(client) for client in [clients[0], *clients * 10]]
    assert sorted(answers) == [(0, offset) for offset in range(51)]
    assert log.broker.syncs == 2


def test_a_retry_after_a_kill_is_not_answered_from_the_page_cache(start):
    log = start()
    assert log.write(["a"], acks=1, **sequenced(0)) == (0, 0)
    assert log.broker.syncs == 0
    log.broker.restart(kill=True)
    assert log.write(["a"], **sequenced(0)) == (0, 0)
    assert log.broker.syncs > 0


def test_sync_never_leaves_syncing_to_the_stop(start):
    log = start({"kt.sync": "never"})
    with log.broker.syncs_held():
        assert log.write(["a"]) == (0, 0)
    log.broker.restart(kill=True)
    assert log.write(["b"]) == (0, 1)
    before = log.broker.syncs
    log.broker.restart()
    assert log.broker.syncs > before
    assert log.values() == {0: b"a", 1: b"b"}


def test_flush_messages_holds_back_any_answer(start):
    log = start({"kt.sync": "never"}, {"flush.messages": 2})
    with log.broker.syncs_failing():
        assert log.write(["a"], acks=1) == (0, 0)
        assert log.write(["b"], acks=1) == (STORAGE_ERROR, -1)


def test_flush_ms_syncs_in_the_background(start):
    log = start({"kt.sync": "never"}, {"flush.ms": 10})
    with log.broker.syncs_failing():
        assert log.write(["a"], acks=1) == (0, 0)
        wait_until(lambda: log.broker.syncs >= 2)  # a failed one is tried again


def test_a_failed_sync_fails_its_writes_and_a_retry_stores_them_once(start):
    log = start()
    assert log.write(["a"], **sequenced(0)) == (0, 0)
    with log.broker.syncs_failing():
        for _ in range(2):
            assert log.write(["b"], **sequenced(1)) == (STORAGE_ERROR, -1)
        assert log.values()[0] == b"a"
        assert log.delete_before(1) == (STORAGE_ERROR, -1)
    assert "Input/output error" in log.broker.log
    assert log.write(["b"], **sequenced(1)) == (0, 1)
    log.broker.restart(kill=True)
    assert log.values() == {0: b"a", 1: b"b"}


@pytest.mark.parametrize("restarts", [[], ["kill"], ["stop"], ["stop", "stop"]], ids="-".join)
@pytest.mark.parametrize("policy", ["delete", "compact"])
def test_the_retry_of_a_batch_that_a_failed_sync_lost_is_stored(start, policy, restarts):
    log = start(config={"cleanup.policy": policy})

    def write(value, sequence):
        return log.write([{"key": value, "value": value}], **sequenced(sequence))

    assert write(b"a", 0) == (0, 0)
    (segment,) = log.segments()
    durable = segment.stat().st_size
    with log.broker.syncs_failing():
        assert write(b"b", 1) == write(b"c", 2) == (STORAGE_ERROR, -1)
        with segment.open("r+b") as file:  # the kernel drops the pages that it could not write
            file.seek(durable)
            file.write(bytes(segment.stat().st_size - durable))
    wait_until(lambda: write(b"b", 1)[0] == 0)
    for how in restarts:
        log.broker.restart(kill=how == "kill")
    assert write(b"c", 2) == (0, 4)
    assert write(b"b", 1) == (0, 3)
    assert write(b"d", 3) == (0, 5)
    log.broker.restart(kill=True)
    assert log.values() == {0: b"a", 3: b"b", 4: b"c", 5: b"d"}


def test_a_first_batch_that_found_no_room_is_not_overtaken(start):
    log = start()
    assert log.write(["x" * 20_000]) == (0, 0)  # enough for the stop to store a snapshot
    with log.broker.room_for(500):
        for producer in (7, 8):
            assert log.write(["a" * 1000], **sequenced(0, producer)) == (STORAGE_ERROR, -1)
        assert log.write(["b"], **sequenced(1)) == (OUT_OF_ORDER, -1)
    assert log.write(["a" * 1000], **sequenced(0)) == (0, 1)
    assert log.write(["b"], **sequenced(1)) == (0, 2)
    log.broker.restart()
    assert "rebuilding" not in log.broker.log
    assert log.write(["b"], **sequenced(1)) == (0, 2)


def test_the_stop_command_fails_when_the_last_sync_does(start):
    log = start()
    log.write(["a"], acks=1)
    with log.broker.syncs_failing():
        result = run("kt-broker", log.broker.folder / "server.properties", "--stop", status=1)
    assert "without getting everything" in result.err
    wait_until(lambda: not log.broker.pid)  # a second SIGTERM would end it at once
    with pytest.raises(DevError, match="status 1"):
        log.broker.stop()


def test_a_stop_that_cannot_sync_says_so(start):
    log = start()
    log.write(["a"], acks=1)
    with log.broker.syncs_failing(), pytest.raises(DevError, match=r"(?s)status 1.*t-0 is not"):
        log.broker.stop()


def test_a_sync_under_way_leaves_nothing_to_the_next_topic_of_its_name(start):
    log = start()
    with log.connect() as writer, log.connect() as admin:
        with log.broker.syncs_held():
            log.send(writer, ["old"])
            wait_until(lambda: log.broker.syncs == 1)
            admin.send("DeleteTopics", 4, topic_names=["t"], timeout_ms=30_000)
        assert outcome(writer) in [(0, 0), (UNKNOWN_TOPIC, -1)]  # whichever the loop sees first
        assert admin.receive()["responses"][0]["error_code"] == 0
    log = Partition(log.broker, "t")
    assert log.write(["new"]) == (0, 0)
    log.broker.restart(kill=True)
    assert log.values() == {0: b"new"}


@pytest.mark.parametrize("kill", [False, True])
def test_a_full_disk_fails_writes_until_there_is_room(start, kill):
    log = start()
    value = b"x" * 1000
    assert log.write([value], **sequenced(0)) == (0, 0)
    with log.broker.room_for(500):
        assert log.write([value], **sequenced(1)) == (STORAGE_ERROR, -1)
        assert log.write([value], acks=1) == (STORAGE_ERROR, -1)
        assert "No space left on device" in log.broker.log
        assert log.values() == {0: value}
        log.broker.restart(kill=kill)
        assert log.values() == {0: value}
    assert log.write([value], **sequenced(1)) == (0, 1)
    assert log.values() == {0: value, 1: value}


def test_deleting_records_frees_a_full_disk(start):
    log = start(config={"segment.ms": 1, "retention.ms": -1})
    for index in range(3):
        log.write(["x" * 5000], timestamp=1000 * (index + 1), **sequenced(index))
    with log.broker.room_for(0):
        assert log.write(["y"], timestamp=3000, **sequenced(3)) == (STORAGE_ERROR, -1)
        assert log.delete_before(2) == (0, 2)
        wait_until(lambda: log.write(["y"], timestamp=3000, **sequenced(3)) == (0, 3))
    log.broker.restart(kill=True)
    assert log.values() == {2: b"x" * 5000, 3: b"y"}


def test_a_torn_tail_is_cut_and_reported(own_broker):
    log = Partition(own_broker(), "t")
    log.write(["kept"], **sequenced(0))
    log.write(["torn"], acks=1, **sequenced(1))
    log.broker.kill()
    (segment,) = log.segments()
    segment.write_bytes(segment.read_bytes()[:-3])
    log.broker.start()
    assert segment.name in log.broker.log
    assert log.values() == {0: b"kept"}
    assert log.write(["torn"], **sequenced(1)) == (0, 1)
    assert log.values() == {0: b"kept", 1: b"torn"}


@pytest.mark.parametrize("kill", [False, True])
def test_damage_in_the_middle_is_set_aside_and_reported(own_broker, kill):
    log = Partition(own_broker(), "t")
    for value in ("before", "victim", "after"):
        log.write([value])
    log.broker.kill() if kill else log.broker.stop()
    (segment,) = log.segments()
    segment.write_bytes(segment.read_bytes().replace(b"victim", b"rotten"))
    log.broker.start()
    assert log.values() == {0: b"before", 2: b"after"}
    assert segment.name in log.broker.log
    assert log.write(["new"]) == (0, 3)
    assert log.delete_before(4) == (0, 4)
    log.broker.restart()
    assert any(b"rotten" in path.read_bytes() for path in log.folder.rglob("*") if path.is_file())
