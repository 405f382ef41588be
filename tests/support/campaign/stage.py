"""What the faults act on: the cluster, its two topics, the proxy and the producers."""

from contextlib import contextmanager

from ktdev.admin import delete_topic
from ktdev.wait import wait_until
from support.campaign.oracle import Life
from support.names import unique_name
from support.wire import Client

_DURABLE = {"min.insync.replicas": 2}
_FEWEST_REMADE_PARTITIONS = 2


def _replicas(partition):
    return [(partition + step) % 3 + 1 for step in range(3)]


class Stage:
    """`reader` is a running CopyTopics.java. The topics go by their roles, lasting and remade."""

    def __init__(self, cluster, proxy, reader, folder):
        self.cluster = cluster
        self.proxy = proxy
        self.loads = []
        self.lives = []
        self.names = {topic: unique_name(topic) for topic in ("lasting", "remade")}
        self.partitions = {}
        self._reader = reader
        self._folder = folder
        self.create("lasting", 3)
        self.create("remade", _FEWEST_REMADE_PARTITIONS)

    @property
    def clients(self):
        return [load.name for load in self.loads]

    def create(self, topic, partitions):
        assignment = [_replicas(partition) for partition in range(partitions)]
        self.cluster.create_topic(self.names[topic], assignment=assignment, config=_DURABLE)
        self.partitions[topic] = partitions

    def delete(self, topic):
        cluster, name = self.cluster, self.names[topic]
        delete_topic(cluster.address(node=1), name)
        for node in cluster.brokers:
            wait_until(lambda node=node: name not in cluster.metadata(node).topics, "the deletion")

    def read(self, topic):
        """Keeps what the topic holds as one of its lives."""
        path = self._folder / f"{len(self.lives)}-{topic}.records"
        self._reader.write(f"{self.names[topic]} {self.partitions[topic]} {path}\n")
        self._reader.wait_for(lambda result: str(path) in result.lines)
        self.lives.append(Life(topic, path.read_text().splitlines()))

    def add_partition(self):
        count = self.partitions["lasting"] + 1
        placed = [{"broker_ids": _replicas(count - 1)}]
        topics = [{"name": self.names["lasting"], "count": count, "assignments": placed}]
        with Client(self.cluster.bootstrap) as client:
            answer = client.call("CreatePartitions", 2, topics=topics, timeout_ms=30_000)
        assert answer["results"][0]["error_code"] == 0, answer
        self.partitions["lasting"] = count
        self.announce_partitions()

    def announce_partitions(self):
        for load in self.loads:
            load.use_partitions(self.partitions["lasting"])

    def leaders(self, node=None):
        """Returns the leader of each partition of the lasting topic, as one broker sees it."""
        return [p.leader for p in self.cluster.metadata(node).topics[self.names["lasting"]]]

    def pick_leader(self, chance):
        """Returns a broker that leads a partition of the lasting topic."""
        self.restore_leaders()
        return _replicas(chance.choice(range(self.partitions["lasting"])))[0]

    @contextmanager
    def losing_replies(self, node):
        """Mutes a leader. It is entered once each producer has lost the reply to a Produce."""

        def hearing():
            return [
                load.name for load in self.loads if load.follow().name not in self.proxy.deafened
            ]

        def are_all_deaf():
            if not hearing():
                return True
            # A broker that is starved of CPU loses its lead, and then gets no Produce.
            if node not in self.leaders():
                self.restore_leaders()
            return False

        with self.proxy.losing_replies(node):
            try:
                wait_until(are_all_deaf)
            except TimeoutError as error:
                raise AssertionError(
                    f"{hearing()} lost no reply of broker {node}; the leaders are {self.leaders()}"
                ) from error
            yield

    def wait_until_deposed(self, node):
        witness = node % 3 + 1
        wait_until(lambda: node not in self.leaders(witness), f"broker {node} to lose its lead")

    def restore_leaders(self):
        """Moves each partition back to its first replica, so that every broker leads again."""
        wanted = [
            {"topic": self.names[topic], "partitions": list(range(count))}
            for topic, count in self.partitions.items()
        ]

        def elect():
            with Client(self.cluster.bootstrap) as client:
                client.call("ElectLeaders", 2, topic_partitions=wanted, timeout_ms=30_000)
            return all(node == _replicas(p)[0] for p, node in enumerate(self.leaders()))

        wait_until(elect, "the preferred leaders")

    def wait_for_failures(self):
        """Waits until each hasty producer has given up on another record."""
        before = {load: load.follow().failed for load in self.loads if load.temper == "hasty"}
        for load, failed in before.items():
            wait_until(lambda o=load, n=failed: o.follow().failed > n, f"{load.name} to give up")

    def wait_for_progress(self):
        """Waits until each producer has a new acknowledgement from each partition."""
        counts = self.partitions | {"remade": _FEWEST_REMADE_PARTITIONS}
        lanes = [(topic, index) for topic, count in counts.items() for index in range(count)]
        before = {load: load.follow().acknowledged.copy() for load in self.loads}

        def stalled():
            news = {load.name: load.follow().acknowledged - old for load, old in before.items()}
            return [(name, *lane) for name in news for lane in lanes if not news[name][lane]]

        try:
            wait_until(lambda: not stalled())
        except TimeoutError:
            raise AssertionError(f"no acknowledgement for a minute: {stalled()}") from None
