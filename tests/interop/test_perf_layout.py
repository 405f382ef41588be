"""kt-perf beside Kafka's performance tests: the same flags give lines of the same shape."""

import re

from support import run

TESTS = [
    (
        "produce",
        "org.apache.kafka.tools.ProducerPerformance",
        "--num-records 40 --warmup-records 10 --throughput -1 --record-size 100 "
        "--reporting-interval 600000 --command-property acks=1 linger.ms=0",
    ),
    ("consume", "org.apache.kafka.tools.ConsumerPerformance", "--num-records 80"),
    (
        "latency",
        "org.apache.kafka.tools.EndToEndLatency",
        "--num-records 5 --producer-acks 1 --record-size 10",
    ),
]


def shape(lines):
    """Keeps the words and the number of decimals, of all but the progress lines."""
    summary = [line for line in lines if not re.match(r"\d+\t|.* max latency\.$", line)]
    return [re.sub(r"\d+(\.\d+)?", lambda n: f"<{len(n[1] or '')}>", line) for line in summary]


def test_summaries_have_kafkas_layout(kafka4, topic):
    aim = ["--bootstrap-server", kafka4.bootstrap, "--topic", kafka4.create_topic(topic)]
    for test, main_class, flags in TESTS:
        ours = run("kt-perf", test, *aim, *flags.split())
        theirs = kafka4.tool(main_class, "--topic", topic, *flags.split())
        assert len(shape(ours.lines)) == 2
        assert shape(ours.lines) == shape(theirs.lines)[-2:]


def test_all_three_work_on_kafka_3(kafka3, topic):
    aim = ["--bootstrap-server", kafka3.bootstrap, "--topic", kafka3.create_topic(topic)]
    results = [run("kt-perf", test, *aim, *flags.split()) for test, _, flags in TESTS[::2]]
    assert results[0].lines[0].startswith("40 records sent")
    assert run("kt-perf", "consume", *aim).lines[1].split(", ")[4] == "45"
