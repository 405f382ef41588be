"""Apache Kafka as the tests see it."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from ktdev.cache import locked
from ktdev.cluster import Cluster
from ktdev.errors import UnavailableError
from ktdev.jars import KAFKA
from ktdev.java import program_command, sharing_classes, tool_command
from ktdev.layout import Spec
from support.commands import ROOT, run

SHARED = {
    "kafka4": Spec(secure=True),
    "kafka3": Spec(
        version=3,
        secure=True,
        chroot="/kafka",
        settings={"zookeeper.session.timeout.ms": "20000"},  # Nobody kills it; survive a stall.
    ),
    "trio": Spec(brokers=3, proxied=True, settings={"auto.create.topics.enable": "false"}),
}
"""The clusters that last for a whole run."""


@contextmanager
def needing_java():
    """Skips the test where Java or the jars cannot be had; with CI=true, fails it."""
    try:
        yield
    except UnavailableError as error:
        if os.environ.get("CI") == "true":
            pytest.fail(f"with CI=true, Kafka is required: {error}", pytrace=False)
        pytest.skip(str(error))


def java_command(program, version=4):
    """Returns the command line of tests/interop/java/PROGRAM.java, compiled on first use."""
    with needing_java():
        return program_command(ROOT / "tests/interop/java" / f"{program}.java", KAFKA[version])


def run_tool(name, version, *arguments, **options):
    """Runs the kafka-NAME.sh of Kafka 3 or 4."""
    __tracebackhide__ = True
    with needing_java(), sharing_classes(tool_command(name, version)) as command:
        return run(*command, *arguments, **options)


class Kafka(Cluster):
    """A cluster whose tools and Java clients run as `support.run` runs any program."""

    def tool(self, name, *arguments, **options):
        """Runs kafka-NAME.sh against this cluster's plaintext listener."""
        __tracebackhide__ = True
        cluster = ("--bootstrap-server", self.bootstrap)
        return run_tool(name, self.spec.version, *cluster, *arguments, **options)

    def java(self, program, *arguments, **options):
        """Runs tests/interop/java/PROGRAM.java with this version's client."""
        __tracebackhide__ = True
        return run(*java_command(program, self.spec.version), *arguments, **options)


def start_kafka(folder, spec):
    """Starts a cluster that the caller stops."""
    with needing_java():
        return Kafka(Cluster.start(folder, spec).folder)


def shared_kafka(pool, name):
    """Returns one of SHARED: the developer's in $KT_CLUSTERS, else the run's, started if new."""
    if (running := os.environ.get("KT_CLUSTERS")) and Cluster.exists(Path(running, name)):
        return Kafka(Path(running, name))
    with locked(pool / name):
        if Cluster.exists(pool / name):
            return Kafka(pool / name)
        return start_kafka(pool / name, SHARED[name])
