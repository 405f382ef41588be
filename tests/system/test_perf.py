"""kt-perf: what it sends and counts. bench/run perf checks its times."""

import json
import signal
import zlib

import pytest

from support import free_port, run


def perf(test, cluster, topic, flags=""):
    aim = ["--bootstrap-server", cluster.bootstrap, "--topic", topic]
    return ["kt-perf", test, *aim, *flags.split()]


def figures(*command, **options):
    return json.loads(run(*command, "--json", **options).out)


def stored(cluster, topic):
    aim = ["--bootstrap-server", cluster.bootstrap, "--topic", topic]
    return run("kt-consume", *aim, "--from-beginning", "--until-end").lines


def test_counts_are_those_of_the_log(broker, topic):
    broker.create_topic(topic, 3)
    flags = "--num-records 3000 --warmup-records 500 --record-size 61"
    sent = figures(*perf("produce", broker, topic, flags))
    assert (sent["total"]["records"], sent["total"]["bytes"]) == (3000, 3000 * 61)
    assert (sent["steady"]["records"], sent["failed"], sent["complete"]) == (2500, 0, True)

    values = stored(broker, topic)
    letters = "".join(values).encode()
    assert len(values) == len(set(values)) == 3000
    assert set(letters) == set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert len(zlib.compress(letters)) > 0.58 * len(letters)

    read = figures(*perf("consume", broker, topic, "--warmup-records 500"))
    assert (read["total"]["records"], read["total"]["bytes"]) == (3000, 3000 * 61)
    assert 0 < read["steady"]["records"] <= 2500
    timed = figures(*perf("latency", broker, topic, "--num-records 9 --warmup-records 2"))
    assert timed["records"] == 7


@pytest.mark.parametrize(
    ("content", "flags", "values"),
    [
        (b"", "--payload-monotonic", "0 1 2 3"),
        (b"\xef\xbb\xbfa\r\n\r\nb\rc", "--payload-file f", "a b c a"),
        (b"a\nb\n", r"--payload-file f --payload-delimiter \n", "a b a b"),
        (b"a;b;;c;;", "--payload-file f --payload-delimiter ;;", "a;b c a;b c"),
    ],
)
def test_payloads(kt_broker, topic, tmp_path, content, flags, values):
    (tmp_path / "f").write_bytes(content)
    kt_broker.create_topic(topic)
    run(*perf("produce", kt_broker, topic, f"--num-records 4 {flags}"), cwd=tmp_path)
    assert stored(kt_broker, topic) == values.split()


def test_refused_records_are_not_counted(kt_broker, topic):
    kt_broker.create_topic(topic, config={"max.message.bytes": 500})
    flags = "--num-records 5 --record-size 1000 --json"
    result = run(*perf("produce", kt_broker, topic, flags), status=1)
    sent = json.loads(result.out)
    assert (sent["total"]["records"], sent["complete"]) == (0, False)
    assert f"{sent['failed']} records were not acknowledged" in result.err


def test_a_stall_is_charged_to_the_records_it_held_back(own_broker, spawn, topic):
    """With room for few records, few are in flight during the stall: the rest are sent late."""
    broker = own_broker({"kt.sync": "never"})
    flags = (
        "--num-records 4000 --throughput 1000 --record-size 1000 --reporting-interval 50 "
        "--producer-props buffer.memory=20000 linger.ms=0"
    )
    test = spawn(*perf("produce", broker, broker.create_topic(topic), flags))
    test.wait_for(lambda result: result.lines)
    broker.send(signal.SIGSTOP)
    try:
        seen = len(test.snapshot().lines)
        test.wait_for(lambda result: len(result.lines) >= seen + 20)
    finally:
        broker.send(signal.SIGCONT)
    summary = test.finish().lines[-1].split(", ")
    assert summary[0] == "4000 records sent"
    # A lower bound, which a slow machine can only raise: twenty intervals passed in the stall.
    assert int(summary[5].removesuffix(" ms 95th")) >= 300


def test_a_group_resumes_after_exactly_what_was_counted(kt_broker, topic, group):
    kt_broker.create_topic(topic)
    run(*perf("produce", kt_broker, topic, "--num-records 30 --record-size 1"))
    flags = f"--group {group} --messages 10 --show-detailed-stats --hide-header"
    assert run(*perf("consume", kt_broker, topic, flags)).lines[-1].split(", ")[4] == "10"
    flags = f"--group {group} --messages 21 --timeout 4000 --json"
    result = run(*perf("consume", kt_broker, topic, flags), status=1)
    assert json.loads(result.out)["total"]["records"] == 20
    assert "gave 20 records, then none for 4000 ms" in result.err


def test_an_applications_properties_do_not_move_its_group(kt_broker, topic, group, tmp_path):
    kt_broker.create_topic(topic)
    run(*perf("produce", kt_broker, topic, "--num-records 30 --record-size 1"))
    (tmp_path / "app").write_text(f"group.id={group}\nenable.auto.commit=true\n")
    command = perf("consume", kt_broker, topic, "--command-config app")
    assert "group.id: ignored" in run(*command, cwd=tmp_path).err
    assert figures(*command, "--group", group, cwd=tmp_path)["total"]["records"] == 30


@pytest.mark.parametrize(
    ("test", "flags", "summary"),
    [
        ("produce", "--record-size 1 --throughput 500 --reporting-interval 100", "99.9th."),
        ("latency", "", "Percentiles"),
    ],
)
def test_an_interrupted_test_still_reports(kt_broker, spawn, topic, test, flags, summary):
    kt_broker.create_topic(topic)
    running = spawn(*perf(test, kt_broker, topic, f"--num-records 100000000 {flags}"))
    running.wait_for(lambda result: any(not line.startswith("0 ") for line in result.lines))
    result = running.stop(signal.SIGINT, status=1)
    assert summary in result.lines[-1]
    assert "interrupted" in result.err


def test_nothing_to_read_is_a_failure(kt_broker, topic):
    assert "does not exist" in run(*perf("consume", kt_broker, topic), status=1).err
    kt_broker.create_topic(topic)
    assert "no records" in run(*perf("consume", kt_broker, topic), status=1).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("prodcue", "did you mean 'produce'"),
        ("produce --num-records 1", "exactly one of"),
        ("produce --num-records 1 --warmup-records 1", "must be below"),
        ("produce --num-records 1 --throughput 0", "--throughput '0'"),
        ("produce --num-records 1 --producer-props a=1 b", "'b' is neither"),
        ("produce --num-records 1 --payload-file blank", "blank: it holds no records"),
        ("produce --num-records 1 --payload-file wide", "save it as UTF-8"),
        ("consume --from-latest", "needs --num-records"),
        ("latency --producer-acks 0", "--producer-acks"),
    ],
)
def test_usage_errors(tmp_path, flags, message):
    (tmp_path / "blank").write_text("\n\n")
    (tmp_path / "wide").write_text("a\n", encoding="utf-16")
    aim = ["--bootstrap-server", f"127.0.0.1:{free_port()}", "--topic", "t"]
    assert message in run("kt-perf", *flags.split(), *aim, cwd=tmp_path, status=2).err
