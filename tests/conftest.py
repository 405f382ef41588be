"""The fixtures of the system and interop tests; docs/testing.md lists them."""

import os
import shutil
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from ktdev.cache import locked
from ktdev.cluster import Cluster
from support import Process, Spec, engines, sanitizers, unique_name
from support.agent import Agent
from support.broker import KtBroker
from support.flume import Flume
from support.kafka import shared_kafka, start_kafka
from support.tailing import Tail

_POOL_VARIABLE = "KT_CLUSTER_POOL"


def pytest_configure(config):
    """Makes the folder of this run's clusters, which pytest-xdist's workers inherit and share."""
    if hasattr(config, "workerinput"):
        return
    pool = Path(tempfile.mkdtemp(prefix="kt-clusters-"))
    os.environ[_POOL_VARIABLE] = str(pool)
    config.add_cleanup(lambda: _stop_clusters(pool))
    # The clusters are detached, so being told to end has to run the clean-up too.
    for signum in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signum, signal.default_int_handler)


def _stop_clusters(pool):
    for folder in filter(Cluster.exists, pool.iterdir()):
        Cluster(folder).stop()
    shutil.rmtree(pool)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives one worker all the tests that take turns on the three brokers."""
    for item in items:
        if "trio" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("trio"))


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("KT_BOOTSTRAP_SERVER", "KT_TOPIC", "NO_COLOR"):
            patch.delenv(name, raising=False)
        for name, value in sanitizers.environment(tmp_path_factory.mktemp("reports")).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def _no_sanitizer_reports():
    yield
    if reports := sanitizers.take_reports():
        pytest.fail(f"a sanitizer reported:\n{reports}", pytrace=False)


@pytest.fixture
def topic():
    """The name of a topic that does not exist yet."""
    return unique_name("topic")


@pytest.fixture
def group():
    """The name of a consumer group that does not exist yet."""
    return unique_name("group")


@pytest.fixture
def spawn():
    """Starts a `Process`, which is killed at the end of the test if it still runs."""
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(Process(*command, **options))


@pytest.fixture(scope="session")
def cluster_pool():
    """The folder whose clusters are stopped when the run ends."""
    return Path(os.environ[_POOL_VARIABLE])


@pytest.fixture(scope="session")
def kafka4(cluster_pool):
    """One Kafka 4 broker with the TLS and SASL listeners. Other tests use it at the same time."""
    return shared_kafka(cluster_pool, "kafka4")


@pytest.fixture(scope="session")
def kafka3(cluster_pool):
    """The same with Kafka 3.9, under a chroot in ZooKeeper."""
    return shared_kafka(cluster_pool, "kafka3")


@pytest.fixture(scope="session")
def _shared_brokers():
    return []


@pytest.fixture(autouse=True)
def _shared_brokers_survive(_shared_brokers):
    """Blames a crash on the test that caused it, and spares the later ones."""
    yield
    for shared in _shared_brokers:
        shared.revive()


@pytest.fixture(scope="session")
def kt_broker(_environment, _shared_brokers):
    """A kt-broker that other tests use too. It must exit cleanly when the run ends."""
    with (
        tempfile.TemporaryDirectory(prefix="kt-broker-") as folder,
        KtBroker(Path(folder)) as shared,
    ):
        _shared_brokers.append(shared)
        yield shared


@pytest.fixture
def own_broker(tmp_path):
    """Starts a kt-broker for this test alone, from a dict of settings. It must exit cleanly."""
    with ExitStack() as stack:
        yield lambda settings=None: stack.enter_context(
            KtBroker(tmp_path / unique_name("broker"), settings)
        )


@pytest.fixture
def agent(tmp_path):
    """Starts an `Agent` from a configuration's text or path. It is killed if it still runs."""
    with ExitStack() as stack:

        def start(conf, *arguments, wait=True, **options):
            created = stack.enter_context(Agent(tmp_path, conf, *arguments, **options))
            return created.start(wait=wait)

        yield start


@pytest.fixture
def tail(tmp_path, agent):
    """A folder of logs, and an agent to follow them with TAILDIR."""
    return Tail(tmp_path, agent)


@pytest.fixture(params=["kt_broker", "kafka4"])
def broker(request):
    """Each broker in turn, for tests/system, where nothing may depend on which one it is."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=engines.ENGINES)
def engine(request, monkeypatch):
    """Each producer engine in turn. The helpers that produce use it without being told."""
    monkeypatch.setenv(engines.VARIABLE, request.param)
    return request.param


@pytest.fixture
def trio(cluster_pool):
    """Three Kafka 4 brokers, all up and in sync, for this test alone to kill as it likes."""
    cluster = shared_kafka(cluster_pool, "trio")
    with locked(cluster.folder):
        cluster.heal()
        yield cluster


@pytest.fixture
def own_kafka(cluster_pool):
    """Starts a cluster for this test alone from `Spec`'s keywords. It costs several seconds."""
    with ExitStack() as stack:

        def start(**spec):
            cluster = start_kafka(cluster_pool / unique_name("own"), Spec(**spec))
            stack.callback(cluster.stop)
            return cluster

        yield start


@pytest.fixture
def flume(tmp_path):
    """Starts an Apache Flume agent, without waiting for it. It is killed after the test."""
    with ExitStack() as stack:
        yield lambda conf, **options: stack.enter_context(Flume(tmp_path, conf, **options))
