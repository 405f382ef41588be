"""The producer's C suites, which the unit tests run on a mock, against a real broker."""

import pytest

from support import run
from support.produce import produce

pytestmark = pytest.mark.usefixtures("engine")


@pytest.mark.parametrize("suite", ["send", "callbacks"])
def test_producer_suite(broker, topic, suite):
    broker.create_topic(topic, 4, 1)
    broker.create_topic(f"{topic}-small", 1, 1, config={"max.message.bytes": "20000"})
    env = {
        "KT_TEST_BROKER": broker.bootstrap,
        "KT_TEST_TOPIC": topic,
        "KT_TEST_SMALL_TOPIC": f"{topic}-small",
    }
    run(f"test_producer_{suite}", env=env)


def test_batches_shrink_to_what_the_topic_takes(broker, topic):
    broker.create_topic(topic, 1, 1, config={"max.message.bytes": "20000"})
    lines = b"".join(b"%099d\n" % number for number in range(20_000))
    cluster = ["--bootstrap-server", broker.bootstrap, "--topic", topic]
    produce(broker, topic, input=lines)
    assert run("kt-consume", *cluster, "--from-beginning", "--until-end").stdout == lines
