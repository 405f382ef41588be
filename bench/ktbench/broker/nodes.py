"""The two brokers behind one interface."""

import signal
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ktbench.broker.loads import leads
from ktbench.measure import cpu_seconds, megabytes
from ktdev.admin import delete_topic, fetch_metadata
from ktdev.broker import Broker
from ktdev.cluster import Cluster
from ktdev.errors import DevError
from ktdev.wait import wait_until

_START_TIMEOUT_S = 300


class Node(ABC):
    """A running broker."""

    name: str
    data: Path
    synced_topic: Mapping[str, object]
    """The topic settings under which acks=all is answered after a sync."""

    def __init__(self, server: Broker | Cluster) -> None:
        self._server = server
        self.address = server.bootstrap

    @property
    @abstractmethod
    def pid(self) -> int | None:
        """Its process id, or None unless it is running."""

    @abstractmethod
    def launch(self) -> None:
        """Starts it again; it need not be ready on return."""

    @abstractmethod
    def end(self, *, kill: bool) -> None:
        """Ends it with SIGKILL or SIGTERM, and waits for its exit."""

    def time_start(self, ready: Callable[[], bool]) -> float:
        """Starts it, and returns the seconds until `ready`."""
        started = time.perf_counter()
        self.launch()
        while not ready():
            elapsed = time.perf_counter() - started
            if not self.pid or elapsed > _START_TIMEOUT_S:
                raise DevError(f"{self.name} did not come back")
            time.sleep(elapsed / 100)  # Costs little CPU, and errs by 1% at most.
        return time.perf_counter() - started

    def answers(self) -> bool:
        """Tells whether it gives clients its metadata."""
        try:
            return bool(fetch_metadata(self.address).brokers)
        except OSError:
            return False

    def cpu_seconds(self) -> float:
        """Returns the CPU time of all its threads so far."""
        assert self.pid
        return cpu_seconds(self.pid)

    def megabytes(self, field: str) -> float:
        """Returns VmRSS, its resident memory, or VmHWM, the peak of that."""
        assert self.pid
        return megabytes(self.pid, field)

    @contextmanager
    def fresh_topic(self, partitions: int, *, synced: bool = False) -> Iterator[str]:
        """Creates a topic, and deletes it afterwards so that its pages serve the next run."""
        topic = f"bench-{uuid.uuid4().hex[:12]}"
        self._server.create_topic(topic, partitions, config=self.synced_topic if synced else {})
        # Kafka names a partition's leader a moment before that leader serves it.
        wait_until(lambda: leads(self.address, topic, partitions), f"{self.name} to lead {topic}")
        yield topic
        delete_topic(self.address, topic)
        wait_until(lambda: not any(self.data.glob(f"{topic}-*")), f"{self.name} to delete {topic}")


class KafkaNode(Node):
    """The only broker of a cluster."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._cluster = cluster
        self.name = "Apache Kafka"
        self.data = cluster.brokers[1].folder / "data"
        self.synced_topic = {"flush.messages": 1}

    @property
    def pid(self) -> int | None:
        return self._cluster.brokers[1].pid

    def launch(self) -> None:
        self._cluster.launch_broker(1)

    def end(self, *, kill: bool) -> None:
        self._cluster.kill_broker(1, signal.SIGKILL if kill else signal.SIGTERM)


class KtNode(Node):
    """kt-broker."""

    def __init__(self, broker: Broker) -> None:
        super().__init__(broker)
        self._broker = broker
        self.name = "kt-broker"
        self.data = broker.data
        self.synced_topic = {}

    @property
    def pid(self) -> int | None:
        return self._broker.pid

    def launch(self) -> None:
        self._broker.start()

    def end(self, *, kill: bool) -> None:
        if kill:
            self._broker.kill()
        else:
            self._broker.stop()
